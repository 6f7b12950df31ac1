#pragma once

#include <cstdint>

#include "plan/plan.h"

namespace ogham {

/// About how many rows a plan yields. Filters are taken to keep every row: holding a large table in
/// memory on a wrong guess costs far more than streaming a small one.
std::uint64_t estimate_rows(const Plan& plan);

}  // namespace ogham
