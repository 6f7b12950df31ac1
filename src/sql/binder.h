#pragma once

#include <cstddef>

#include "plan/plan.h"
#include "sql/ast.h"
#include "sql/expression_binder.h"

namespace ogham {

/// How much larger than its text a query may grow. See BindContext.
constexpr std::size_t kTermsBeyondText = 1'000'000;

/// Binds and optimises a query whose statement has that many bytes.
Plan plan_query(const ast::Query& query, std::size_t text_bytes, const Catalog& catalog,
                const SqlOptions& options);

}  // namespace ogham
