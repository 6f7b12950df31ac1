#include "exec/operators/hash_join.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "exec/operators/table_join.h"
#include "exec/pipeline.h"
#include "exec/spill/spilled_rows.h"
#include "expr/probe.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

Batch all_null(std::span<const Type> types, std::size_t rows) {
  Batch batch = {.rows = rows};
  for (const Type type : types) batch.columns.push_back(Vector::constant(type, {}, rows));
  return batch;
}

Batch side_by_side(Batch left, const Batch& right) {
  left.columns.append_range(right.columns);
  return left;
}

/// Joins in memory if the right input fits there. Otherwise it divides both inputs by their keys
/// and joins each pair of divisions in the same way. Rows that keys cannot divide are joined one
/// tableful at a time.
class Joiner : public std::enable_shared_from_this<Joiner> {
 public:
  Joiner(JoinStep step, std::vector<Type> left_types, std::vector<Type> right_types,
         const QueryContext& context)
      : step_(std::move(step)),
        left_types_(std::move(left_types)),
        right_types_(std::move(right_types)),
        context_(context) {}

  /// Reads the right input at once.
  Stream join(Stream left, Stream right, std::size_t depth) const {
    Table table = collect_right(*right);
    if (table.is_whole) return in_memory(std::move(left), std::move(table));
    return stream_of(
        on_disk(std::move(left), std::move(right), std::move(table), depth, shared_from_this()));
  }

 private:
  Table collect_right(BatchStream& right) const {
    return collect_some(right, right_types_,
                        {.extra_row_bytes = JoinIndex::kBytesPerRow + 1, .keeps_ids = true},
                        context_);
  }

  Stream in_memory(Stream left, Table right) const {
    const auto join = std::make_shared<TableJoin>(std::move(right), step_, context_);
    const auto probe = [self = shared_from_this(), join](Batch rows, std::size_t /*worker*/) {
      return self->matches_of(std::move(rows), *join);
    };
    Stream pairs = with_stage(std::move(left), {.apply = probe}, context_);
    if (!step_.keeps_unmatched_right()) return pairs;
    return stream_of(then_unmatched_right(std::move(pairs), shared_from_this(), join));
  }

  /// `table` has the first of the right rows.
  Batches on_disk(Stream left, Stream right, Table table, std::size_t depth,
                  std::shared_ptr<const Joiner> /*keep_alive*/) const {
    const auto file = std::make_shared<SpillFile>(*context_.spill);
    SpillBuckets rights(file, depth);
    divide(stream_of(in_pieces(std::move(table.rows))), step_.right_keys, rights);
    table.memory.resize(0);
    const std::size_t right_rows =
        table.rows.rows + divide(std::move(right), step_.right_keys, rights);
    SpillBuckets lefts(file, depth);
    divide(std::move(left), step_.left_keys, lefts);

    for (std::size_t bucket = 0; bucket < SpillBuckets::kCount; ++bucket) {
      if (lefts[bucket].rows() == 0 && !step_.keeps_unmatched_right()) continue;
      Stream own_right = rights[bucket].read(context_.cancellation);
      if (rights[bucket].rows() == right_rows || depth + 1 == SpillBuckets::kDepthMax) {
        co_yield std::ranges::elements_of(by_tablefuls(lefts[bucket], std::move(own_right)));
        continue;
      }
      const Stream pairs =
          join(lefts[bucket].read(context_.cancellation), std::move(own_right), depth + 1);
      while (std::optional<Batch> batch = pairs->next()) co_yield std::move(*batch);
    }
  }

  Batch unmatched_left(const Batch& left, std::span<const std::uint8_t> matched) const {
    const std::vector<std::uint32_t> alone = list_flags(matched, 0);
    return side_by_side(left.take(Rows::list(alone)), all_null(right_types_, alone.size()));
  }

  /// Returns the number of rows.
  std::size_t divide(Stream rows, std::span<const Expr> keys, SpillBuckets& buckets) const {
    const std::vector<Evaluator> evaluators(keys.begin(), keys.end());
    std::size_t count = 0;
    while (const std::optional<Batch> batch = rows->next()) {
      context_.cancellation.check();
      std::vector<Vector> values;
      for (const Evaluator& key : evaluators)
        check_join_key(values.emplace_back(key.evaluate(*batch).flatten()));
      buckets.add(*batch, values);
      count += batch->rows;
    }
    return count;
  }

  Batches matches_of(Batch left, TableJoin& join) const {
    std::vector<std::uint8_t> matched(left.rows);
    co_yield std::ranges::elements_of(join.probe(left, matched));
    if (step_.keeps_unmatched_left()) co_yield unmatched_left(left, matched);
  }

  Batches unmatched_right(const TableJoin& join) const {
    const Batch alone = join.unmatched_right();
    return in_pieces(side_by_side(all_null(left_types_, alone.rows), alone));
  }

  static Batches then_unmatched_right(Stream pairs, std::shared_ptr<const Joiner> joiner,
                                      std::shared_ptr<TableJoin> join) {
    while (std::optional<Batch> batch = pairs->next()) co_yield std::move(*batch);
    co_yield std::ranges::elements_of(joiner->unmatched_right(*join));
  }

  Batches by_tablefuls(SpilledRows left, Stream right) const {
    std::vector<bool> matched(left.rows());
    for (bool is_last = false; !is_last;) {
      Table table = collect_right(*right);
      is_last = table.is_whole;
      TableJoin join(std::move(table), step_, context_);
      auto so_far = matched.begin();
      const Stream batches = left.read(context_.cancellation);
      while (const std::optional<Batch> batch = batches->next()) {
        std::vector<std::uint8_t> flags(batch->rows);
        co_yield std::ranges::elements_of(join.probe(*batch, flags));
        for (std::uint8_t& flag : flags) {
          if (*so_far) flag = 1;
          *so_far++ = flag != 0;
        }
        if (is_last && step_.keeps_unmatched_left()) co_yield unmatched_left(*batch, flags);
      }
      if (step_.keeps_unmatched_right()) co_yield std::ranges::elements_of(unmatched_right(join));
    }
  }

  JoinStep step_;
  std::vector<Type> left_types_;
  std::vector<Type> right_types_;
  QueryContext context_;
};

}  // namespace

Stream join_rows(JoinInput left, JoinInput right, JoinStep step, const QueryContext& context) {
  auto open = [joiner = std::make_shared<const Joiner>(std::move(step), std::move(left.types),
                                                       std::move(right.types), context),
               left = std::move(left.rows),
               right = ready_to_collect(std::move(right.rows), context)] mutable {
    return joiner->join(std::move(left), std::move(right), 0);
  };
  return deferred(std::move(open), context);
}

}  // namespace ogham
