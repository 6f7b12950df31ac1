#include "expr/evaluator.h"

#include <algorithm>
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

bool is_row_conversion(const Expr& expr) {
  return expr.is_call(functions::kMvToArray) || expr.is_call(functions::kArrayToMv);
}

bool has_row_conversion(const Expr& expr) {
  return is_row_conversion(expr) || std::ranges::any_of(expr.args, has_row_conversion);
}

/// Replaces each conversion to or from a multi-value string by a further column, numbered from
/// `first`. What is around it then takes that column apart like any other, and nothing takes apart
/// a row that a conversion must see whole.
void take_row_conversions(Expr& expr, std::uint32_t first, std::vector<Expr>& taken) {
  for (Expr& arg : expr.args) take_row_conversions(arg, first, taken);
  if (!is_row_conversion(expr)) return;
  taken.push_back(std::exchange(expr, make_column(first + taken.size(), expr.type)));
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
  std::vector<std::uint32_t> offsets(rows + 1);
  for (std::uint32_t i = 0; i < origins.size(); ++i) offsets[origins[i] + 1] = i + 1;
  const Type type = values.type();
  return Vector::list(type, offsets, std::move(values));
}

}  // namespace

class Evaluator::Node {
 public:
  explicit Node(const Expr& expr)
      : form_(form_of(expr)),
        type_(expr.type),
        column_(expr.column),
        needs_every_value_(expr.is_call(functions::kNotEqual)) {
    if (form_ == Form::kLiteral) constant_ = Vector::constant(type_, expr.value, 0);
    if (form_ == Form::kKernel) kernel_ = make_kernel(expr);
    if (form_ == Form::kProbe) kernel_ = make_probe_kernel(expr);
    if (form_ == Form::kColumn) read_ = {column_};
    if (form_ == Form::kColumn && type_ != kBooleanType) mapped_ = {column_};

    // The kernel of IN has made its list into a set already.
    const std::size_t args = expr.is_call(functions::kIn) ? 1 : expr.args.size();
    args_.reserve(args);
    for (std::size_t arg = 0; arg < args; ++arg) {
      const Node& node = args_.emplace_back(expr.args[arg]);
      add_missing(node.read_, read_);
      if (node.type_ != kBooleanType) add_missing(node.mapped_, mapped_);
      add_missing(node.join_keys_, join_keys_);
    }
    if (form_ == Form::kProbe) add_missing(mapped_, join_keys_);
    // A CASE that makes text from a multi-value column tests each value, as Druid's does.
    if (form_ == Form::kCase && type_ == kStringType) mapped_ = read_;
    if (expr.is_call(functions::kRowCase) || expr.is_call(functions::kMvToArray)) mapped_.clear();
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
    return kernel_(args, input.rows);
  }

  Vector evaluate_for_each_value(const Batch& input) const {
    for (const std::uint32_t column : join_keys_) check_join_key(input.columns[column]);
    const Exploded exploded = explode(narrow(input, Rows::range(0, input.rows)), mapped_);
    Vector values = evaluate_call(exploded.batch).flatten();
    if (type_ != kBooleanType)
      return collect_values(std::move(values), exploded.origins, input.rows);
    return reduce_conditions(values, exploded.origins, input.rows, needs_every_value_ ? 0 : 1);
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
  Vector constant_;
  Kernel kernel_;
  std::vector<Node> args_;
  std::vector<std::uint32_t> read_;
  std::vector<std::uint32_t> mapped_;     // The columns for each of whose values it is computed.
  std::vector<std::uint32_t> join_keys_;  // Those that probes within it look up.
};

Evaluator::Evaluator(const Expr& expr) {
  if (!has_row_conversion(expr)) {
    nodes_ = std::make_shared<const std::vector<Node>>(&expr, &expr + 1);
    return;
  }
  const std::vector<std::uint32_t> columns = columns_of(expr);
  input_width_ = columns.empty() ? 0 : columns.back() + 1;
  std::vector<Expr> stages;
  Expr rest = expr;
  take_row_conversions(rest, input_width_, stages);
  stages.push_back(std::move(rest));
  nodes_ = std::make_shared<const std::vector<Node>>(stages.begin(), stages.end());
}

Vector Evaluator::evaluate(const Batch& input) const {
  if (nodes_->size() == 1) return nodes_->front().evaluate(input);
  Batch extended = input;
  extended.columns.resize(input_width_);
  for (const Node& node : *nodes_) extended.columns.push_back(node.evaluate(extended));
  return std::move(extended.columns.back());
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
