#pragma once

#include "expr/expr.h"
#include "expr/kernel.h"

namespace ogham {

bool has_probe(const Expr& expr);

/// The kernel of an Expr::Kind::kProbe. The table's keys must be distinct.
Kernel make_probe_kernel(const Expr& probe);

/// Throws kUnsupported if `key` is multi-value, as Druid does.
void check_join_key(const Vector& key);

}  // namespace ogham
