#include "expr/sketches/calls.h"

#include "expr/functions/kernel_tools.h"
#include "expr/sketches/settings.h"
#include "vector/nested.h"
#include "vector/vector_builder.h"

namespace ogham::sketch_calls {
namespace {

void read_row(std::span<const Vector> args, std::size_t place, Row& row) {
  row.sketches.clear();
  row.numbers.clear();
  for (const Vector& arg : args) {
    const bool is_null = is_null_at(arg, place);
    if (arg.type().is_state()) {
      row.sketches.push_back(is_null ? Text() : Operand<Text>(arg)[place]);
    } else if (arg.type() == kDoubleType) {
      row.numbers.push_back(is_null ? kNaN : Operand<double>(arg)[place]);
    }
  }
}

}  // namespace

std::vector<Overload> prepared_rows(std::function<RowFunction(const Expr& call)> prepare) {
  return {{.make_kernel = [prepare = std::move(prepare)](const Expr& call) -> Kernel {
    return [compute = prepare(call), type = call.type](std::span<const Vector> args,
                                                       std::size_t rows) {
      VectorBuilder results(type);
      Row row;
      for (std::size_t place = 0; place < rows; ++place) {
        read_row(args, place, row);
        results.append_value(compute(row));
      }
      return results.finish();
    };
  }}};
}

std::vector<Overload> by_row(RowFunction compute) {
  return prepared_rows([compute = std::move(compute)](const Expr& /*call*/) { return compute; });
}

Expr as_sketch(Expr given, Type family) {
  if (given.type == kStringType) return fold(make_call(kDecode, family, std::move(given)));
  if (given.type == kNullType || is_relabelling(given.type, family)) {
    return convert(std::move(given), family, {});
  }
  fail(ErrorKind::kInvalidInput, "This function takes a {}, but was given a {}.", family.sql_name(),
       given.type.sql_name());
}

Expr checked_call(Text name, Type result, std::vector<Expr> args) {
  Expr call = make_call(name, result, std::move(args));
  make_kernel(call);
  return call;
}

Value pack_doubles(const std::vector<double>& numbers) {
  std::string bytes;
  NestedWriter writer(bytes);
  writer.begin_array();
  for (const double number : numbers) writer.add(number);
  writer.end();
  return bytes;
}

int deviations_of(const Expr& call) {
  return static_cast<int>(whole_setting(call.args[1], "numStdDev", 1, 3));
}

}  // namespace ogham::sketch_calls
