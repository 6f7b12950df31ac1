#include "expr/aggregates/reduction.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/error.h"
#include "base/wire.h"
#include "expr/conversion.h"
#include "expr/evaluator.h"
#include "vector/explode.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

Value single_value(const Vector& values, std::size_t row) {
  if (!values.is_multi_value()) return values.value_at(row);
  fail(ErrorKind::kInvalidInput, "An expression aggregator cannot give a multi-value string.");
}

std::size_t bytes_of(const std::optional<Value>& value) {
  const std::string* text = value ? std::get_if<std::string>(&*value) : nullptr;
  return text == nullptr ? 0 : text->size();
}

/// A value for each group, which an expression replaces row by row.
class Running {
 public:
  explicit Running(const Expr& step) : type_(step.type), step_(step) {}

  void resize(std::size_t groups) { values_.resize(groups); }
  const std::optional<Value>& operator[](std::uint32_t group) const { return values_[group]; }
  std::size_t memory_bytes() const { return (values_.capacity() * sizeof(values_[0])) + bytes_; }

  void set(std::uint32_t group, std::optional<Value> value) {
    bytes_ += bytes_of(value);
    bytes_ -= bytes_of(std::exchange(values_[group], std::move(value)));
  }

  /// Takes some `rows` of `inputs`, whose groups have values. All groups take their first row
  /// together, then their second, and so on.
  void advance(const Batch& inputs, std::span<const std::uint32_t> rows, GroupIds groups) {
    std::vector<std::vector<std::uint32_t>> rounds;
    boost::unordered_flat_map<std::uint32_t, std::size_t> counts;
    for (const std::uint32_t row : rows) {
      const std::size_t round = counts[groups[row]]++;
      if (round == rounds.size()) rounds.emplace_back();
      rounds[round].push_back(row);
    }
    for (const std::vector<std::uint32_t>& round : rounds) {
      VectorBuilder before(type_);
      for (const std::uint32_t row : round)
        before.append_value(values_[groups[row]].value_or(Value()));
      Batch batch = inputs.take(Rows::list(round));
      batch.columns.insert(batch.columns.begin(), before.finish());
      const Vector after = step_.evaluate(batch);
      for (std::size_t i = 0; i < round.size(); ++i) set(groups[round[i]], single_value(after, i));
    }
  }

 private:
  Type type_;
  Evaluator step_;
  std::vector<std::optional<Value>> values_;
  std::size_t bytes_ = 0;
};

/// Its state is a partial result, and whether there is one.
class Reducer final : public Accumulator {
 public:
  explicit Reducer(Reduction reduction)
      : reduction_(std::move(reduction)),
        to_combined_(reduction_.to_combined),
        folded_(reduction_.fold),
        combined_(reduction_.combine) {}

  void resize(std::size_t groups) override {
    folded_.resize(groups);
    combined_.resize(groups);
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    Batch given = {.columns = {args.begin() + 1, args.end()}, .rows = groups.rows};
    std::vector<std::uint32_t> all(given.columns.size());
    std::ranges::iota(all, 0U);
    Exploded inputs = explode(std::move(given), all);
    std::vector<std::uint32_t> storage;
    groups = groups.take(std::move(inputs.origins), storage);

    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < inputs.batch.rows; ++row) {
      const auto is_missing = [row](const Vector& input) { return is_null(input.value_at(row)); };
      if (!reduction_.folds_nulls && std::ranges::any_of(inputs.batch.columns, is_missing))
        continue;
      if (!folded_[groups[row]]) folded_.set(groups[row], reduction_.start.value);
      rows.push_back(row);
    }
    folded_.advance(inputs.batch, rows, groups);
  }

  std::vector<Vector> states(Rows groups) override {
    settle(groups);
    VectorBuilder seen(kBooleanType);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      seen.append(std::int64_t{combined_[groups[i]].has_value()});
    }
    return {results(groups, {}), seen.finish()};
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < groups.rows; ++row) {
      if (states[1].value_at(row) != Value(std::int64_t{1})) continue;
      Value value = states[0].value_at(row);
      const std::optional<Value>& known = combined_[groups[row]];
      if (!known || (is_null(*known) && !reduction_.combines_nulls)) {
        combined_.set(groups[row], std::move(value));
      } else if (reduction_.combines_nulls || !is_null(value)) {
        rows.push_back(row);
      }
    }
    combined_.advance({.columns = {states[0]}, .rows = groups.rows}, rows, groups);
  }

  std::size_t state_columns() const override { return 2; }

  Vector finish(Rows groups) override {
    settle(groups);
    if (reduction_.is_null_without_rows) return results(groups, {});
    const std::vector<Expr> start = {reduction_.start};
    return results(groups, evaluate_constant(substitute(reduction_.to_combined, start)));
  }

  std::size_t memory_bytes() const override {
    return folded_.memory_bytes() + combined_.memory_bytes();
  }

 private:
  /// Makes what these groups have folded one more partial result.
  void settle(Rows groups) {
    VectorBuilder values(reduction_.start.type);
    std::vector<std::uint32_t> ids;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const std::optional<Value>& value = folded_[groups[i]];
      if (!value) continue;
      values.append_value(*value);
      ids.push_back(groups[i]);
      folded_.set(groups[i], std::nullopt);
    }
    if (ids.empty()) return;
    const std::vector<Vector> partial = {
        to_combined_.evaluate({.columns = {values.finish()}, .rows = ids.size()}),
        Vector::constant(kBooleanType, std::int64_t{1}, ids.size())};
    merge(GroupIds::each(ids), partial);
  }

  Vector results(Rows groups, const Value& without_rows) const {
    VectorBuilder result(reduction_.combine.type);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      result.append_value(combined_[groups[i]].value_or(without_rows));
    }
    return result.finish();
  }

  Reduction reduction_;
  Evaluator to_combined_;
  Running folded_;
  Running combined_;
};

}  // namespace

AggregateCall make_reduction(const Reduction& reduction, std::vector<Expr> inputs) {
  // As a constant, so that nothing mistakes the expressions' columns for the row's.
  inputs.insert(inputs.begin(), make_text(serialise(reduction)));
  return {
      .function = std::string(kReduce), .type = reduction.combine.type, .args = std::move(inputs)};
}

std::unique_ptr<Accumulator> make_reducer(const AggregateCall& call) {
  return std::make_unique<Reducer>(
      deserialise<Reduction>(std::get<std::string>(call.args[0].value)));
}

}  // namespace ogham
