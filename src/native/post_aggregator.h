#pragma once

#include <span>

#include "native/aggregator.h"

namespace ogham::native {

/// `measures` are those that it may name, and `scope` gives their values.
Measure bind_post_aggregator(const JsonField& spec, std::span<const Measure> measures,
                             const Scope& scope);

}  // namespace ogham::native
