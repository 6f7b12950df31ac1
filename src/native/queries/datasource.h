#pragma once

#include <span>
#include <string>
#include <vector>

#include "native/queries/queries.h"
#include "native/scope.h"

namespace ogham::native {

/// The rows of a datasource. Of a join or an unnest, `intervals` limit the leftmost input. A
/// table that does not exist has no rows.
Plan plan_datasource(const JsonField& spec, std::span<const Interval> intervals, Planning& planning,
                     Reader reader);

/// The tables whose times a datasource's rows have. None if those come from anything else.
std::vector<std::string> base_tables(const JsonField& spec);

/// Names the columns of `rows`, of which later ones hide earlier ones.
Scope scope_of(const Plan& rows, const Planning& planning);

}  // namespace ogham::native
