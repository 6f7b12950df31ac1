#include "expr/functions/nested_kernel.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"
#include "expr/conversion.h"
#include "expr/functions/kernel_tools.h"
#include "vector/nested_vectors.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

bool is_constant(const Vector& vector) {
  return vector.shape() == Vector::Shape::kConstant;
}

/// `room` holds the bytes of a scalar.
Nested packed_at(const Vector& arg, std::size_t row, std::string& room) {
  if (is_null_at(arg, row)) return {};
  if (arg.type().is_nested()) return Nested(Operand<std::string_view>(arg)[row]);
  room.clear();
  NestedWriter writer(room);
  pack_row(arg, row, writer);
  return Nested(room);
}

Vector compute(NestedRow& function, std::span<const Vector> args, std::size_t rows, Type type,
               Conversion conversion) {
  std::vector<std::string> rooms(args.size());
  std::vector<Nested> values(args.size());
  std::string bytes;
  NestedWriter writer(bytes);
  VectorBuilder result(type);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = 0; i < args.size(); ++i) {
      if (row == 0 || !is_constant(args[i])) values[i] = packed_at(args[i], row, rooms[i]);
    }
    bytes.clear();
    function(values, writer);
    check_text_size(static_cast<double>(bytes.size()));
    check_batch_text_size(result.memory_bytes());
    if (bytes.empty() || Nested(bytes).is_null()) {
      result.append_null();
    } else if (type.is_nested() && conversion == Conversion::kNone) {
      result.append(std::string_view(bytes));
    } else {
      append_converted(Nested(bytes), type, result);
    }
  }
  return result.finish();
}

}  // namespace

Overload nested_rows(NestedRow row, Conversion conversion) {
  return prepared_nested_rows([row = std::move(row)](const Expr&) { return row; }, conversion);
}

Overload prepared_nested_rows(std::function<NestedRow(const Expr& call)> prepare,
                              Conversion conversion) {
  return {.make_kernel = [prepare = std::move(prepare), conversion](const Expr& call) -> Kernel {
    for (const Expr& arg : call.args) {
      if (!arg.type.is_state()) continue;
      fail(ErrorKind::kInvalidInput, "An array or JSON cannot hold a {}.", arg.type.sql_name());
    }
    return [prototype = prepare(call), type = call.type, conversion](std::span<const Vector> args,
                                                                     std::size_t rows) {
      NestedRow function = prototype;
      if (rows == 0 || !std::ranges::all_of(args, is_constant)) {
        return compute(function, args, rows, type, conversion);
      }
      return Vector::constant(type, compute(function, args, 1, type, conversion).value_at(0), rows);
    };
  }};
}

Expr as_array(Expr expr, const TimeZone& zone) {
  const Type type = expr.type.is_array() ? expr.type : expr.type.array();
  return convert(std::move(expr), type, zone);
}

Expr values_or_null(Expr string) {
  Expr one_null = resolve_call("array", arguments(make_literal({}, kStringType)));
  return resolve_call(functions::kCoalesce,
                      arguments(as_array(std::move(string), {}), std::move(one_null)));
}

}  // namespace ogham
