#include "exec/operators/frame_aggregate.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "vector/batch.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// Some nodes of one level of a tree, and the frame that each is part of.
struct Parts {
  std::size_t level = 0;
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> frames;
};

/// The states of stretches of rows, then of pairs of those, and so on. Any run of leaves is a few
/// of its nodes.
class StateTree {
 public:
  StateTree(const AggregateCall& call, const QueryContext& context)
      : call_(call), context_(context), memory_(context.memory) {}

  /// `leaves` has the leaf of each row, and then their number.
  void plant(std::span<const Vector> inputs, std::span<const std::uint32_t> leaves) {
    const std::unique_ptr<Accumulator> accumulator = start(leaves.back());
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row + 1 < leaves.size(); ++row) {
      if (!call_.filter || inputs.back().value_at(row) == Value(std::int64_t{1}))
        rows.push_back(row);
    }
    const Batch args = {.columns = {std::from_range, inputs.first(call_.args.size())}};
    std::vector<std::uint32_t> groups;
    for (const std::span<const std::uint32_t> some : rows | std::views::chunk(kBatchRows)) {
      context_.cancellation.check();
      groups.clear();
      for (const std::uint32_t row : some) groups.push_back(leaves[row]);
      accumulator->update(GroupIds::each(groups), args.take(Rows::list(some)).columns);
    }
    add_level(*accumulator, leaves.back());
  }

  /// The values of runs of leaves.
  Vector values(std::vector<Frame> runs) {
    // Left to right, for aggregates that care: up the tree from each start, and down to each end.
    std::vector<Parts> rising;
    std::vector<Parts> falling;
    const auto is_left = [](Frame run) { return run.size() > 0; };
    for (std::size_t level = 0; std::ranges::any_of(runs, is_left); ++level) {
      if (level == levels_.size()) grow();
      Parts& starts = rising.emplace_back(level);
      Parts& ends = falling.emplace_back(level);
      for (std::uint32_t number = 0; number < runs.size(); ++number) {
        Frame& run = runs[number];
        if (is_left(run) && run.first % 2 == 1) add(starts, run.first++, number);
        if (is_left(run) && run.end % 2 == 1) add(ends, --run.end, number);
        run = {.first = run.first / 2, .end = run.end / 2};
      }
    }
    const std::unique_ptr<Accumulator> accumulator = start(runs.size());
    Reservation memory(context_.memory);
    rising.append_range(falling | std::views::reverse | std::views::as_rvalue);
    for (const Parts& parts : rising) {
      context_.cancellation.check();
      if (parts.nodes.empty()) continue;
      accumulator->merge(GroupIds::each(parts.frames),
                         levels_[parts.level].take(Rows::list(parts.nodes)).columns);
      memory.resize(accumulator->memory_bytes());
    }
    return accumulator->finish(Rows::range(0, runs.size()));
  }

 private:
  static void add(Parts& parts, std::uint32_t node, std::uint32_t frame) {
    parts.nodes.push_back(node);
    parts.frames.push_back(frame);
  }

  std::unique_ptr<Accumulator> start(std::size_t groups) const {
    std::unique_ptr<Accumulator> accumulator = make_accumulator(call_);
    accumulator->resize(groups);
    return accumulator;
  }

  void add_level(Accumulator& accumulator, std::size_t nodes) {
    levels_.push_back({.columns = accumulator.states(Rows::range(0, nodes)), .rows = nodes});
    memory_.resize(memory_.bytes() + levels_.back().memory_bytes());
  }

  void grow() {
    const Batch& below = levels_.back();
    std::vector<std::uint32_t> parents(below.rows);
    for (std::uint32_t node = 0; node < parents.size(); ++node) parents[node] = node / 2;
    const std::size_t nodes = (below.rows + 1) / 2;
    const std::unique_ptr<Accumulator> accumulator = start(nodes);
    accumulator->merge(GroupIds::each(parents), below.columns);
    add_level(*accumulator, nodes);
  }

  const AggregateCall& call_;
  const QueryContext& context_;
  std::vector<Batch> levels_;
  Reservation memory_;
};

/// Cuts the rows wherever a frame starts or ends. For each row, and for the end of them all, how
/// many stretches end at or before it.
std::vector<std::uint32_t> number_stretches(std::span<const Frame> frames) {
  std::vector<std::uint32_t> numbers(frames.size() + 1);
  for (const Frame frame : frames) numbers[frame.first] = numbers[frame.end] = 1;
  numbers.front() = 0;
  numbers.back() = 1;
  std::inclusive_scan(numbers.begin(), numbers.end(), numbers.begin());
  return numbers;
}

}  // namespace

Vector aggregate_frames(const AggregateCall& call, std::span<const Vector> inputs,
                        std::span<const Frame> frames, const QueryContext& context) {
  const std::vector<std::uint32_t> leaves = number_stretches(frames);
  StateTree tree(call, context);
  tree.plant(inputs, leaves);

  // Neighbours often have the same frame, which is computed once.
  std::vector<Frame> runs;
  std::vector<std::uint32_t> run_of_row;
  run_of_row.reserve(frames.size());
  for (const Frame frame : frames) {
    const Frame run = {.first = leaves[frame.first], .end = leaves[frame.end]};
    if (runs.empty() || runs.back() != run) runs.push_back(run);
    run_of_row.push_back(runs.size() - 1);
  }
  VectorBuilder values(call.type);
  for (const auto some : runs | std::views::chunk(kBatchRows)) {
    values.append_rows(tree.values({some.begin(), some.end()}));
  }
  return values.finish().take(Rows::list(run_of_row));
}

}  // namespace ogham
