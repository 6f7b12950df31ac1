#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "expr/function.h"
#include "vector/nested.h"

// What the functions of arrays and JSON share. Each is written once, for packed values of any type.

namespace ogham {

/// One row's arguments, scalars and NULL too.
using NestedArgs = std::span<const Nested>;

/// Writes one value, or nothing for NULL. Each batch gets its own copy, so a mutable one may
/// remember the last row.
using NestedRow = std::function<void(NestedArgs args, NestedWriter& out)>;

/// Whether an array that a row function writes may be of another type than the call's. A scalar is
/// converted in any case.
enum class Conversion : std::uint8_t { kNone, kNeeded };

/// For a function whose `resolve` settles its types.
Overload nested_rows(NestedRow row, Conversion conversion = Conversion::kNone);

/// The same, from something that is made once for each call.
Overload prepared_nested_rows(std::function<NestedRow(const Expr& call)> prepare,
                              Conversion conversion = Conversion::kNone);

/// An array as it is, the values of a string, the elements of JSON, or an array of one scalar.
Expr as_array(Expr expr, const TimeZone& zone);

/// The values of a string as an array, in which one without any has a NULL.
Expr values_or_null(Expr string);

}  // namespace ogham
