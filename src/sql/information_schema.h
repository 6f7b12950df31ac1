#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "plan/catalog.h"
#include "plan/plan.h"

namespace ogham {

constexpr std::string_view kInformationSchema = "INFORMATION_SCHEMA";

/// Its number in java.sql.Types.
std::int64_t jdbc_code(Type type);

/// The rows of one of its tables. Throws kInvalidInput at `position` if there is none of that name.
Plan information_table(std::string_view name, TextPosition position, const Catalog& catalog);

}  // namespace ogham
