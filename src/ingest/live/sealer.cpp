#include "ingest/live/sealer.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/format.h>

#include "base/limits.h"
#include "ingest/live/piece_writer.h"

namespace ogham {
namespace {

using Places = boost::unordered_flat_map<std::string_view, std::size_t>;

Places places_of(std::span<const StoredColumn> columns) {
  Places places;
  for (const StoredColumn& column : columns) places.emplace(column.field.name, places.size());
  return places;
}

void put_metrics_last(SinkSpec& spec) {
  std::ranges::stable_partition(spec.columns, std::not_fn(&StoredColumn::is_metric));
}

Vector stored_times(const Vector& times, const SinkSpec& spec) {
  if (!spec.truncates_times()) return times;
  Vector stored = Vector::flat(kTimestampType, times.size());
  Interval bucket;
  std::ranges::transform(times.values<Millis>(), stored.mutable_values<Millis>().begin(),
                         [&](Millis time) {
                           if (!bucket.contains(time)) bucket = spec.stored_bucket(time);
                           return bucket.start;
                         });
  return stored;
}

/// Counts the rows that have a value in a column which is left out as processed with an error.
void report_left_out(const StreamRows::Part& part, const std::set<std::string_view>& left_out,
                     SealedRows& sealed) {
  std::vector<bool> flawed = part.flawed;
  flawed.resize(part.batch.rows);
  std::size_t rows = 0;
  std::string_view example;
  for (std::size_t column = 0; column < part.columns.size(); ++column) {
    if (!left_out.contains(part.columns[column].field.name)) continue;
    example = part.columns[column].field.name;
    const Vector values = part.batch.columns[column].flatten();
    for (std::size_t row = 0; row < flawed.size(); ++row) {
      if (flawed[row] || is_null_at(values, row)) continue;
      flawed[row] = true;
      ++rows;
    }
  }
  if (example.empty()) return;
  sealed.counts.processed -= rows;
  sealed.counts.processed_with_error += rows;
  RejectedRow& reject = sealed.rejects.emplace_back(part.origin);
  reject.seen_at = current_time();
  reject.fate = RejectedRow::Fate::kProcessedWithError;
  reject.cause = fmt::format(
      "rows from here on lack fields such as \"{}\", as there are more than {} different ones "
      "(limits.columns); list those to keep in dimensionsSpec",
      excerpt(example), limits().columns);
}

}  // namespace

/// One part of the rows, with their times as they are stored.
struct Sealer::Source {
  const StreamRows::Part* part;
  Vector times;
  Places places;
  std::vector<Field> fields;
  std::map<const Slot*, std::vector<std::uint32_t>> rows_by_slot;

  PieceInput input(std::span<const std::uint32_t> own) const {
    const auto read = [this, own](std::string_view name, Rows rows) -> std::optional<Vector> {
      const auto place = places.find(name);
      if (place == places.end()) return std::nullopt;
      const Vector& values = place->second == 0 ? times : part->batch.columns[place->second];
      if (rows.size() == values.size()) return values;
      if (rows.size() == own.size()) return values.take(Rows::list(own));
      return values.take(Rows::list(own)).take(rows);
    };
    return {.rows = own.size(), .fields = fields, .read = read};
  }
};

Sealer::Sealer(SinkSpec spec, std::size_t slots_max, Allocate allocate, WorkerPool& pool,
               LiveMemory& memory)
    : slots_max_(slots_max), allocate_(std::move(allocate)), pool_(&pool), memory_(&memory) {
  put_metrics_last(spec);
  spec_ = std::make_shared<const SinkSpec>(std::move(spec));
}

SealedRows Sealer::seal(std::span<const StreamRows> rows) {
  SealedRows sealed;
  std::vector<Source> sources;
  for (const StreamRows& some : rows) {
    sealed.counts += some.counts;
    sealed.rejects.append_range(some.rejects);
    for (const StreamRows::Part& part : some.parts) {
      sources.push_back({.part = &part,
                         .times = stored_times(part.batch.columns[0], *spec_),
                         .places = places_of(part.columns),
                         .fields = {std::from_range,
                                    part.columns | std::views::transform(&StoredColumn::field)}});
    }
  }

  std::set<std::string_view> left_out;
  std::shared_ptr<const SinkSpec> spec = widen_spec(sources, left_out);
  std::vector<Millis> times = times_without_slots(sources);
  if (spec != spec_ || !times.empty()) {
    // A sequence cannot end within these rows, so it may go well over its limit.
    const std::size_t room = (2 * slots_max_) - std::min(slots_.size(), 2 * slots_max_);
    slots_.cover(std::move(times), spec->segment_granularity, room,
                 [&](std::vector<SlotWish> wishes) {
                   SlotGrants grants = allocate_(std::move(wishes), *spec);
                   change_ = std::max(change_, grants.change);
                   return std::move(grants.slots);
                 });
    spec_ = std::move(spec);
  }
  if (!left_out.empty()) {
    for (const Source& source : sources) report_left_out(*source.part, left_out, sealed);
  }

  sealed.pieces = make_pieces(sources);
  sealed.change = change_;
  sealed.is_full = slots_.size() >= slots_max_ || !left_out.empty();
  return sealed;
}

std::shared_ptr<const SinkSpec> Sealer::widen_spec(std::span<const Source> sources,
                                                   std::set<std::string_view>& left_out) const {
  Places places = places_of(spec_->columns);
  std::optional<SinkSpec> wider;
  for (const Source& source : sources) {
    for (const StoredColumn& column : source.part->columns) {
      const auto known = places.find(column.field.name);
      if (known == places.end() && places.size() >= limits().columns) {
        left_out.insert(column.field.name);
      } else if (known == places.end()) {
        if (!wider) wider = *spec_;
        places.emplace(column.field.name, places.size());
        wider->columns.push_back(column);
      } else {
        const Type type = (wider ? *wider : *spec_).columns[known->second].field.type;
        if (widen(type, column.field.type) == type) continue;
        if (!wider) wider = *spec_;
        wider->columns[known->second].field.type = widen(type, column.field.type);
      }
    }
  }
  if (!wider) return spec_;
  put_metrics_last(*wider);
  return std::make_shared<const SinkSpec>(*std::move(wider));
}

std::vector<Millis> Sealer::times_without_slots(std::span<const Source> sources) const {
  std::vector<Millis> times;
  const Slot* slot = nullptr;
  for (const Source& source : sources) {
    for (const Millis time : source.times.values<Millis>()) {
      if (slot == nullptr || !slot->rows.contains(time)) slot = slots_.find(time);
      if (slot == nullptr) times.push_back(time);
    }
  }
  return times;
}

std::vector<std::pair<Slot, SharedPiece>> Sealer::make_pieces(std::span<Source> sources) const {
  std::map<const Slot*, std::vector<PieceInput>> inputs;
  for (Source& source : sources) {
    const std::span<const Millis> times = source.times.values<Millis>();
    for (std::uint32_t row = 0; row < times.size();) {
      const Slot* slot = slots_.find(times[row]);
      std::vector<std::uint32_t>& own = source.rows_by_slot[slot];
      for (; row < times.size() && slot->rows.contains(times[row]); ++row) own.push_back(row);
    }
    for (const auto& [slot, own] : source.rows_by_slot) inputs[slot].push_back(source.input(own));
  }

  std::vector<std::pair<Slot, SharedPiece>> pieces;
  std::vector<std::vector<PieceInput>> groups;
  for (const auto& [slot, own] : inputs) {
    for (const std::vector<std::size_t>& places : group_by_types(own)) {
      pieces.emplace_back(*slot, nullptr);
      groups.emplace_back();
      for (const std::size_t place : places) groups.back().push_back(own[place]);
    }
  }
  const Cancellation never;
  pool_->run(groups.size(), [&](std::size_t index, std::size_t) {
    pieces[index].second = make_piece({.inputs = groups[index],
                                       .spec = *spec_,
                                       .pool = *pool_,
                                       .memory = *memory_,
                                       .cancellation = never});
  });
  return pieces;
}

}  // namespace ogham
