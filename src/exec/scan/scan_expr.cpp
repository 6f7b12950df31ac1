#include "exec/scan/scan_expr.h"

#include <algorithm>
#include <utility>

#include "exec/scan/string_functions.h"
#include "expr/kernel.h"

namespace ogham {
namespace {

/// What an expression's value depends on.
struct Source {
  enum class Kind : std::uint8_t { kNothing, kStringColumn, kTimeBucket, kMore };

  Kind kind = Kind::kNothing;
  std::uint32_t column = 0;
  std::optional<Granularity> granularity;

  bool operator==(const Source&) const = default;
};

Source source_of(const Expr& expr, std::span<const Field> fields) {
  if (expr.is_column()) {
    const bool is_string = expr.type.storage() == Storage::kString;
    return {.kind = is_string ? Source::Kind::kStringColumn : Source::Kind::kMore,
            .column = expr.column};
  }
  // A dictionary has one value for each entry.
  if (expr.is_call(functions::kArrayToMv)) return {.kind = Source::Kind::kMore};
  if (expr.kind == Expr::Kind::kCall && !expr.args.empty() && expr.args[0].is_column() &&
      fields[expr.args[0].column].name == kTimeColumn &&
      std::ranges::all_of(std::span(expr.args).subspan(1), &Expr::is_literal)) {
    if (const std::optional<Granularity> granularity = constant_within(expr)) {
      return {.kind = Source::Kind::kTimeBucket,
              .column = expr.args[0].column,
              .granularity = granularity};
    }
  }
  Source source;
  for (const Expr& arg : expr.args) {
    const Source other = source_of(arg, fields);
    if (other.kind == Source::Kind::kNothing) continue;
    if (source.kind != Source::Kind::kNothing && source != other)
      return {.kind = Source::Kind::kMore};
    source = other;
  }
  return source;
}

// With fewer rows than this for each bucket or integer, computing them row by row is as fast.
constexpr std::uint64_t kRowsPerEntryMin = 32;

}  // namespace

ScanExpr::ScanExpr(Expr expr, std::span<const Field> fields)
    : expr_(std::move(expr)), columns_(columns_of(expr_)), whole_(expr_) {
  if (expr_.is_column()) return;
  const Source source = source_of(expr_, fields);
  if (source.kind == Source::Kind::kNothing) return;
  if (source.kind != Source::Kind::kMore ||
      (columns_.size() == 1 && fields[columns_[0]].type == kLongType &&
       !makes_multi_value(expr_))) {
    parts_.push_back({.function = {.column = columns_[0], .type = expr_.type, .evaluator = whole_},
                      .column_type = fields[columns_[0]].type,
                      .granularity = source.granularity});
    return;
  }
  Expr rest = expr_;
  take_parts(rest, fields);
  if (parts_.empty()) return;
  rest_.emplace(rest);
  rest_columns_ = columns_of(rest);
  std::erase_if(rest_columns_, [&](std::uint32_t column) { return column >= fields.size(); });
}

void ScanExpr::take_parts(Expr& expr, std::span<const Field> fields) {
  if (expr.args.empty()) return;
  const Source source = source_of(expr, fields);
  if (source.kind == Source::Kind::kMore) {
    for (Expr& arg : expr.args) take_parts(arg, fields);
  } else if (source.kind != Source::Kind::kNothing) {
    parts_.push_back(
        {.function = {.column = source.column, .type = expr.type, .evaluator = Evaluator(expr)},
         .column_type = fields[source.column].type,
         .granularity = source.granularity});
    expr = make_column(fields.size() + parts_.size() - 1, expr.type);
  }
}

const ColumnFunction* ScanExpr::as_string_function() const {
  const bool is_whole = !rest_ && !parts_.empty();
  return is_whole && parts_[0].column_type.storage() == Storage::kString ? &parts_[0].function
                                                                         : nullptr;
}

BoundExpr::BoundExpr(const ScanExpr& expr, const SegmentColumns& columns,
                     std::uint64_t expected_rows)
    : expr_(&expr), columns_(&columns) {
  for (const ScanExpr::Part& part : expr.parts_) {
    std::optional<Part> bound = bind(part, expected_rows);
    if (!bound) {
      parts_.clear();
      return;
    }
    parts_.push_back(std::move(*bound));
  }
}

std::optional<BoundExpr::Part> BoundExpr::bind(const ScanExpr::Part& part,
                                               std::uint64_t expected_rows) const {
  const Column* column = columns_->as_stored(part.function.column);
  if (column == nullptr || column->is_multi_value()) return std::nullopt;
  Part bound = {.column = part.function.column};
  if (part.column_type.storage() == Storage::kString) {
    bound.results =
        columns_->functions().derive(part.function, column->dictionary(), expected_rows);
    return bound;
  }

  const std::uint64_t entries_max = 2 + (expected_rows / kRowsPerEntryMin);
  if (part.granularity) {
    bound.buckets =
        TimeBuckets::find(*column->packed(), columns_->rows(), *part.granularity, entries_max);
  } else {
    bound.integers = IntegerCodes::find(*column, entries_max);
  }
  std::optional<Vector> results;
  if (bound.buckets) results = part.function.try_apply(bound.buckets->sample_times());
  if (bound.integers) results = part.function.try_apply(bound.integers->values());
  if (!results) return std::nullopt;
  bound.results = make_dictionary(std::move(*results));
  return bound;
}

Vector BoundExpr::Part::read(ScanBatch& batch) const {
  if (!buckets && !integers) return batch.column(column).with_dictionary(results);
  Vector numbers = Vector::encoded(results, batch.rows().size());
  if (buckets) buckets->number(batch.rows(), numbers.mutable_ids());
  if (integers) integers->number(batch.column(column), numbers.mutable_ids());
  return numbers;
}

Vector BoundExpr::evaluate(ScanBatch& batch) const {
  if (parts_.empty()) return expr_->whole_.evaluate(batch.with(expr_->columns_));
  if (!expr_->rest_) return parts_[0].read(batch);
  Batch input = batch.with(expr_->rest_columns_);
  for (const Part& part : parts_) input.columns.push_back(part.read(batch));
  // The rest may hand a part on as it is, whose ids would mean nothing beside other batches'.
  return expr_->rest_->evaluate(input).flatten();
}

KeyDomain BoundExpr::domain() const {
  const Expr& expr = expr_->expr();
  if (!parts_.empty() && !expr_->rest_) {
    KeyDomain domain = KeyDomain::of(parts_[0].results);
    domain.ascends = parts_[0].buckets.has_value();
    return domain;
  }
  if (expr.type == kBooleanType) return {.type = expr.type, .bounds = Bounds{.min = 0, .max = 1}};
  const Column* column = expr.is_column() ? columns_->as_stored(expr.column) : nullptr;
  if (column != nullptr && column->dictionary()) return KeyDomain::of(column->dictionary());
  if (column != nullptr && column->packed() != nullptr) {
    return {.type = expr.type, .bounds = column->packed()->bounds()};
  }
  return {.type = expr.type};
}

}  // namespace ogham
