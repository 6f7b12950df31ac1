#pragma once

#include "sql/ast.h"

namespace ogham {

/// Throws kUnsupported for a function of Druid's that Ogham lacks, and otherwise kInvalidInput,
/// suggesting the nearest name.
[[noreturn]] void fail_unknown_function(const ast::Node& call);

}  // namespace ogham
