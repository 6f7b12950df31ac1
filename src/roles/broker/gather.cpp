#include "roles/broker/gather.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <ranges>
#include <utility>

#include "backends/metrics.h"
#include "base/wire.h"
#include "exec/group/state_merger.h"
#include "exec/stream.h"
#include "roles/broker/cache_key.h"
#include "roles/broker/replies.h"

namespace ogham {
namespace {

constexpr std::size_t kKeysAtOnce = 256;
constexpr std::size_t kCachedBytesMax = 900'000;  // Fits an item of memcached.

Counter cache_reads({"ogham_cache_reads_total",
                     "Segments' results that were sought in the cache."});

class BrokerGather final : public Gather {
 public:
  BrokerGather(Fragment fragment, TableView::Selection selection, const Reach& reach,
               CacheUse cache)
      : scatter_(std::move(fragment), std::move(selection.slices), reach),
        cache_(cache),
        stats_{.pruned_by_time = selection.pruned_by_time,
               .pruned_by_partition = selection.pruned_by_partition},
        output_(stream_of(start())) {}

  std::optional<Batch> next() override { return output_->next(); }

  GatherStats stats() override {
    GatherStats stats = stats_;
    scatter_.add_to(stats);
    return stats;
  }

 private:
  Batches start() {
    const auto* rows = std::get_if<RowsOutput>(&scatter_.fragment().output);
    if (rows == nullptr) return groups();
    if (!rows->order.empty()) return top_rows();
    return rows->limit == 0 ? in_pieces({}) : plain_rows(rows->limit);
  }

  std::vector<std::uint32_t> all_slices() const {
    std::vector<std::uint32_t> places(scatter_.slices().size());
    std::ranges::iota(places, 0);
    return places;
  }

  Batches plain_rows(std::optional<std::uint64_t> limit) {
    // A server stops at the limit, so its later slices only seem to be empty.
    std::uint64_t rows_left = limit.value_or(std::numeric_limits<std::uint64_t>::max());
    RowsInOrder rows(scatter_, scatter_.send(all_slices()));
    while (rows_left > 0) {
      std::optional<Batch> batch = rows.next();
      if (!batch) break;
      if (batch->rows > rows_left) batch = batch->take(Rows::range(0, rows_left));
      rows_left -= batch->rows;
      co_yield std::move(*batch);
    }
  }

  Batches top_rows() {
    WholeReplies replies(scatter_, scatter_.send(all_slices()));
    while (std::optional<WholeReplies::Reply> reply = replies.next()) {
      for (FragmentPiece& piece : reply->pieces) co_yield std::move(piece.rows);
    }
  }

  Batches groups() {
    Fragment& fragment = scatter_.fragment();
    StateMerger merger(std::get<AggregateStep>(fragment.output), scatter_.context());
    if (cache_.to_read != nullptr || cache_.to_fill != nullptr) keys_.emplace(fragment);
    fragment.keeps_slices_apart = cache_.to_fill != nullptr;

    bool finished = false;
    WholeReplies replies(
        scatter_, scatter_.send(cache_.to_read != nullptr ? merge_cached(merger) : all_slices()));
    while (std::optional<WholeReplies::Reply> reply = replies.next()) {
      std::vector<Batch> states;
      for (FragmentPiece& piece : reply->pieces) {
        if (piece.finished) {
          finished = true;
          co_yield std::move(piece.rows);
        } else {
          if (piece.slice && cache_.to_fill != nullptr) store(*piece.slice, piece.rows);
          states.push_back(std::move(piece.rows));
        }
      }
      merge(std::move(states), merger);
    }
    if (!finished) co_yield std::ranges::elements_of(merger.groups());
  }

  /// Returns the places of the slices that the cache lacks.
  std::vector<std::uint32_t> merge_cached(StateMerger& merger) {
    const std::span<const Slice> slices = scatter_.slices();
    std::vector<std::uint32_t> misses;
    std::vector<std::uint32_t> cacheable;
    for (std::uint32_t place = 0; place < slices.size(); ++place) {
      (is_cacheable(slices[place]) ? cacheable : misses).push_back(place);
    }
    for (const auto places : cacheable | std::views::chunk(kKeysAtOnce)) {
      std::vector<std::string> keys;
      for (const std::uint32_t place : places) keys.push_back(keys_->of(slices[place]));
      scatter_.context().cancellation.check();
      const std::vector<std::optional<std::string>> values = cache_.to_read->get(keys);
      for (const auto& [place, value] : std::views::zip(places, values)) {
        if (value) {
          merge({deserialise<Batch>(*value)}, merger);
        } else {
          misses.push_back(place);
        }
      }
    }
    stats_.cache_hits = slices.size() - misses.size();
    stats_.cache_misses = cacheable.size() - stats_.cache_hits;
    cache_reads.add({{"result", "hit"}}, stats_.cache_hits);
    cache_reads.add({{"result", "miss"}}, stats_.cache_misses);
    std::ranges::sort(misses);
    return misses;
  }

  void store(std::uint32_t place, Batch& states) const {
    if (!is_cacheable(scatter_.slices()[place])) return;
    for (Vector& column : states.columns) column = column.flatten();  // The merge needs text too.
    std::string value = serialise(states);
    if (value.size() > kCachedBytesMax) return;
    cache_.to_fill->put(keys_->of(scatter_.slices()[place]), std::move(value));
  }

  void merge(std::vector<Batch> states, StateMerger& merger) {
    const Stopwatch stopwatch;
    merger.add(std::move(states));
    stats_.work.merge_nanos += stopwatch.nanos();
  }

  Scatter scatter_;
  CacheUse cache_;
  std::optional<CacheKeys> keys_;
  GatherStats stats_;
  Stream output_;
};

}  // namespace

std::unique_ptr<Gather> gather(Fragment fragment, TableView::Selection selection,
                               const Reach& reach, CacheUse cache) {
  return std::make_unique<BrokerGather>(std::move(fragment), std::move(selection), reach, cache);
}

}  // namespace ogham
