#include "expr/evaluator.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "expr/conditionals.h"
#include "expr/kernel.h"
#include "expr/probe.h"
#include "vector/explode.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

enum class Form : std::uint8_t { kColumn, kLiteral, kKernel, kProbe, kAnd, kOr, kCase, kCoalesce };

Form form_of(const Expr& expr) {
  if (expr.is_column()) return Form::kColumn;
  if (expr.is_literal()) return Form::kLiteral;
  if (expr.kind == Expr::Kind::kProbe) return Form::kProbe;
  if (expr.is_call(functions::kAnd)) return Form::kAnd;
  if (expr.is_call(functions::kOr)) return Form::kOr;
  if (expr.is_call(functions::kCase) || expr.is_call(functions::kRowCase)) return Form::kCase;
  return expr.is_call(functions::kCoalesce) ? Form::kCoalesce : Form::kKernel;
}

void add_missing(std::span<const std::uint32_t> more, std::vector<std::uint32_t>& columns) {
  for (const std::uint32_t column : more) {
    if (!std::ranges::contains(columns, column)) columns.push_back(column);
  }
}

/// How deep the calls of MV_TO_ARRAY lie within one another.
std::uint32_t whole_row_depth(const Expr& expr) {
  std::uint32_t depth = 0;
  for (const Expr& arg : expr.args) depth = std::max(depth, whole_row_depth(arg));
  return depth + (expr.is_call(functions::kMvToArray) ? 1 : 0);
}

/// Has each MV_TO_ARRAY read its own copies of the `width` columns, which stay whole when the
/// functions around it take theirs apart.
void read_copies(Expr& expr, std::uint32_t width, std::uint32_t first = 0) {
  if (expr.is_column()) expr.column += first;
  if (expr.is_call(functions::kMvToArray)) first += width;
  for (Expr& arg : expr.args) read_copies(arg, width, first);
}

/// A row's condition from those of its values: OR if `decisive` is 1, and AND if it is 0.
Vector reduce_conditions(const Vector& conditions, std::span<const std::uint32_t> origins,
                         std::size_t rows, std::int64_t decisive) {
  Vector result = Vector::flat(kBooleanType, rows);
  const std::span<std::int64_t> values = result.mutable_values<std::int64_t>();
  std::ranges::fill(values, 1 - decisive);
  for (const std::uint32_t i : list_flags(flag_truth(conditions, decisive != 0), 1)) {
    values[origins[i]] = decisive;
  }
  for (const std::uint32_t i : list_flags(conditions.nulls(), 1)) {
    if (values[origins[i]] != decisive) result.mutable_nulls()[origins[i]] = 1;
  }
  return result;
}

Vector collect_values(Vector values, std::span<const std::uint32_t> origins, std::size_t rows) {
  if (origins.size() == rows) return values;
  if (values.type().is_array()) {
    fail(ErrorKind::kUnsupported,
         "A function that makes an array was given a string with several values. Turn that into "
         "an array first, with MV_TO_ARRAY.");
  }
  // Each value may have given several.
  const bool is_list = values.is_multi_value();
  std::vector<std::uint32_t> offsets(rows + 1);
  for (std::uint32_t i = 0; i < origins.size(); ++i) {
    offsets[origins[i] + 1] = is_list ? values.offsets()[i + 1] : i + 1;
  }
  return Vector::list(values.type(), offsets, is_list ? values.elements() : values);
}

}  // namespace

class Evaluator::Node {
 public:
  explicit Node(const Expr& expr)
      : form_(form_of(expr)),
        type_(expr.type),
        column_(expr.column),
        needs_every_value_(expr.is_call(functions::kNotEqual)),
        sees_whole_rows_(expr.is_call(functions::kMvToArray)) {
    if (form_ == Form::kLiteral) constant_ = Vector::constant(type_, expr.value, 0);
    if (form_ == Form::kKernel) kernel_ = make_kernel(expr);
    if (form_ == Form::kProbe) kernel_ = make_probe_kernel(expr);
    if (form_ == Form::kColumn) read_ = by_value_ = {column_};
    if (form_ == Form::kColumn && type_ != kBooleanType) mapped_ = {column_};

    // The kernel of IN has made its list into a set already.
    const std::size_t args = expr.is_call(functions::kIn) ? 1 : expr.args.size();
    args_.reserve(args);
    for (std::size_t arg = 0; arg < args; ++arg) {
      const Node& node = args_.emplace_back(expr.args[arg]);
      add_missing(node.read_, read_);
      if (!sees_whole_rows_) add_missing(node.by_value_, by_value_);
      if (node.type_ != kBooleanType) add_missing(node.mapped_, mapped_);
      add_missing(node.join_keys_, join_keys_);
    }
    if (form_ == Form::kProbe) add_missing(mapped_, join_keys_);
    // A CASE that makes text from a multi-value column tests each value, as Druid's does.
    if (form_ == Form::kCase && type_ == kStringType) mapped_ = by_value_;
    // A row's values stand in for those that an MV_ function did not give, all at once.
    const bool replaces_rows = form_ == Form::kCoalesce && makes_multi_value(expr.args[0]);
    if (expr.is_call(functions::kRowCase) || sees_whole_rows_ || replaces_rows) mapped_.clear();
  }

  Vector evaluate(const Batch& input) const {
    if (form_ == Form::kColumn) return input.columns[column_];
    if (form_ == Form::kLiteral) return constant_.take(Rows::range(0, input.rows));
    const bool meets_multi_value = std::ranges::any_of(
        mapped_, [&](std::uint32_t column) { return input.columns[column].is_multi_value(); });
    return meets_multi_value ? evaluate_for_each_value(input) : evaluate_call(input);
  }

 private:
  Vector evaluate_call(const Batch& input) const {
    if (kernel_) return evaluate_kernel(input);
    const LazyArgument argument = [&](std::size_t arg, Rows rows) {
      const Node& node = args_[arg];
      return rows.size() == input.rows ? node.evaluate(input)
                                       : node.evaluate(node.narrow(input, rows));
    };
    if (form_ == Form::kCase) return evaluate_case(type_, args_.size(), input.rows, argument);
    if (form_ == Form::kCoalesce)
      return evaluate_coalesce(type_, args_.size(), input.rows, argument);
    return evaluate_junction(form_ == Form::kOr ? 1 : 0, args_.size(), input.rows, argument);
  }

  Vector evaluate_kernel(const Batch& input) const {
    std::vector<Vector> args;
    args.reserve(args_.size());
    for (const Node& node : args_) {
      Vector arg = node.evaluate(input);
      args.push_back(arg.shape() == Vector::Shape::kDictionary ? arg.flatten() : std::move(arg));
    }
    if (sees_whole_rows_ || std::ranges::none_of(args, &Vector::is_multi_value)) {
      return kernel_(args, input.rows);
    }
    // These values come from a function, not from a column.
    if (form_ == Form::kProbe) std::ranges::for_each(args, check_join_key);
    const std::vector<std::uint32_t> all(
        std::from_range, std::views::iota(0U, static_cast<std::uint32_t>(args.size())));
    for (Vector& arg : args) {
      if (arg.is_multi_value()) arg = arg.flatten();
    }
    const Exploded exploded = explode({.columns = std::move(args), .rows = input.rows}, all);
    return by_row(kernel_(exploded.batch.columns, exploded.batch.rows), exploded.origins,
                  input.rows);
  }

  Vector evaluate_for_each_value(const Batch& input) const {
    for (const std::uint32_t column : join_keys_) check_join_key(input.columns[column]);
    const Exploded exploded = explode(narrow(input, Rows::range(0, input.rows)), mapped_);
    return by_row(evaluate_call(exploded.batch), exploded.origins, input.rows);
  }

  Vector by_row(const Vector& values, std::span<const std::uint32_t> origins,
                std::size_t rows) const {
    if (type_ != kBooleanType) return collect_values(values.flatten(), origins, rows);
    return reduce_conditions(values.flatten(), origins, rows, needs_every_value_ ? 0 : 1);
  }

  /// Some rows of `input`, with only the columns that this node reads filled in.
  Batch narrow(const Batch& input, Rows rows) const {
    Batch narrowed = {.rows = rows.size()};
    if (!read_.empty()) narrowed.columns.resize(std::ranges::max(read_) + 1);
    for (const std::uint32_t column : read_) {
      narrowed.columns[column] = input.columns[column].take(rows);
    }
    return narrowed;
  }

  Form form_;
  Type type_;
  std::uint32_t column_;
  bool needs_every_value_;  // `a <> b` is NOT (a = b), so no value may be equal.
  bool sees_whole_rows_;
  Vector constant_;
  Kernel kernel_;
  std::vector<Node> args_;
  std::vector<std::uint32_t> read_;
  std::vector<std::uint32_t> by_value_;   // Those of them that are not within an MV_TO_ARRAY.
  std::vector<std::uint32_t> mapped_;     // The columns for each of whose values it is computed.
  std::vector<std::uint32_t> join_keys_;  // Those that probes within it look up.
};

Evaluator::Evaluator(const Expr& expr) : copies_(whole_row_depth(expr)) {
  if (copies_ == 0) {
    root_ = std::make_shared<const Node>(expr);
    return;
  }
  const std::vector<std::uint32_t> columns = columns_of(expr);
  width_ = columns.empty() ? 0 : columns.back() + 1;
  Expr renumbered = expr;
  read_copies(renumbered, width_);
  root_ = std::make_shared<const Node>(renumbered);
}

Vector Evaluator::evaluate(const Batch& input) const {
  if (copies_ == 0) return root_->evaluate(input);
  Batch repeated = {.rows = input.rows};
  for (std::uint32_t copy = 0; copy <= copies_; ++copy) {
    repeated.columns.append_range(std::span(input.columns).first(width_));
  }
  return root_->evaluate(repeated);
}

std::vector<std::uint32_t> Evaluator::select(const Batch& input) const {
  return list_flags(flag_truth(evaluate(input), true), 1);
}

bool makes_multi_value(const Expr& expr) {
  return expr.is_call(functions::kArrayToMv) || std::ranges::any_of(expr.args, makes_multi_value);
}

Value evaluate_constant(const Expr& expr) {
  if (expr.is_literal()) return expr.value;
  const Vector value = Evaluator(expr).evaluate({.rows = 1});
  if (value.is_multi_value()) {
    fail(ErrorKind::kUnsupported, "A constant cannot have several values. Use an array.");
  }
  return value.value_at(0);
}

}  // namespace ogham
