#include "ingest/transforms.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "formats/json_field.h"
#include "ingest/record_columns.h"

namespace ogham {
namespace {

/// Remembers why rows fail, until they can be taken out.
class Failures {
 public:
  Failures(RecordBlock& block, TimedRows& timed)
      : block_(block), timed_(timed), failed_(block.rows.size()) {}

  /// Only a row's first failure counts.
  Formula::OnError of(std::string what) {
    return [this, what = std::move(what)](std::uint32_t place, std::string_view cause) {
      const std::uint32_t row = timed_.rows[place];
      if (failed_[row]) return;
      failed_[row] = true;
      block_.unflag(block_.rows[row]);
      block_.reject(block_.rows[row], fmt::format("{} fails: {}", what,
                                                  excerpt(as_clause(cause), kRecordExcerptBytes)));
    };
  }

  void remove_rows() {
    timed_.keep_if([this](std::uint32_t row, Millis /*time*/) { return !failed_[row]; });
  }

 private:
  RecordBlock& block_;
  TimedRows& timed_;
  std::vector<bool> failed_;
};

void set_times(std::span<const Cell> cells, TimedRows& timed, const Formula::OnError& on_error) {
  static const TimeFormat kAnyFormat("auto");
  for (std::uint32_t place = 0; place < timed.rows.size(); ++place) {
    const Cell cell = cells[timed.rows[place]];
    if (const std::optional<Millis> time = kAnyFormat.read(cell)) {
      timed.times[place] = *time;
    } else {
      on_error(place, fmt::format("{} is not a time in the years 0 to 9999", describe_cell(cell)));
    }
  }
}

/// Nothing is left of a field that it replaces: only some blocks may have had that field.
void set_column(CellColumn column, RecordBlock& block) {
  const auto shadowed = std::ranges::find(block.columns, column.name, &CellColumn::name);
  if (shadowed == block.columns.end()) {
    block.columns.push_back(std::move(column));
  } else {
    *shadowed = std::move(column);
  }
}

}  // namespace

Transforms Transforms::parse(const JsonField& given, const Formula::Surroundings& surroundings) {
  Transforms parsed;
  for (const JsonField& item : given["transforms"].items()) {
    if (item["type"].text_or("expression") != "expression") item["type"].unsupported("expression");
    const std::string name = item["name"].text();
    if (std::ranges::contains(parsed.transforms, name, &Transform::name))
      item["name"].invalid("is the name of an earlier transform");
    parsed.transforms.push_back(
        {.name = name, .formula = Formula::of_expression(item["expression"], surroundings)});
  }
  if (!given["filter"].is_null()) parsed.filter = Formula::of_filter(given["filter"], surroundings);
  return parsed;
}

std::vector<std::string> Transforms::fields() const {
  std::vector<std::string> fields;
  for (const Transform& transform : transforms) fields.append_range(transform.formula.fields());
  if (filter) fields.append_range(filter->fields());
  return fields;
}

void Transforms::apply(RecordBlock& block, TimedRows& timed) const {
  if (transforms.empty() && !filter) return;
  Failures failures(block, timed);
  const auto failure_of = [&](const Transform& transform) {
    return failures.of(fmt::format("the transform \"{}\"", excerpt(transform.name)));
  };
  // Each reads the record as it came, and not what another has made of it.
  std::vector<std::vector<Cell>> results;
  results.reserve(transforms.size());
  for (const Transform& transform : transforms)
    results.push_back(transform.formula.cells(timed.in(block), failure_of(transform)));
  for (std::size_t i = 0; i < transforms.size(); ++i) {
    if (transforms[i].name == kTimeColumn) {
      set_times(results[i], timed, failure_of(transforms[i]));
    } else {
      set_column({.name = transforms[i].name, .cells = std::move(results[i])}, block);
    }
  }
  failures.remove_rows();
  if (!filter) return;

  const std::vector<Cell> verdicts = filter->cells(timed.in(block), failures.of("the filter"));
  failures.remove_rows();
  timed.keep_if([&](std::uint32_t row, Millis /*time*/) {
    const bool passes = verdicts[row].integer() != 0;
    if (!passes) timed.filtered_out.push_back(row);
    return passes;
  });
}

}  // namespace ogham
