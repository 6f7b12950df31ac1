#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "ingest/partitions_spec.h"
#include "ingest/steps.h"
#include "ingest/task_spec.h"

// What the steps of a batch task are to be, as pure functions.

namespace ogham {

/// Splits the input, in order, within the spec's limits and finely enough to occupy every subtask.
std::vector<Step> plan_reads(std::span<const InputItem> items, const SubtaskSpec& spec);

/// Divides a chunk whose runs have `rows` rows, some of which may still roll up.
ChunkPlan plan_chunk(const PartitionsSpec& spec, std::uint64_t rows, std::vector<Sample> samples);

/// Everything that follows from the results of reading.
class ShufflePlan {
 public:
  /// Each phase gets at most `steps_max` steps, of about the same number of rows.
  ShufflePlan(PartitionsSpec spec, std::vector<StepResult> reads, std::uint32_t steps_max);

  /// None if reading has cut the runs already, or every chunk has one bucket.
  std::vector<Step> cuts() const;
  std::vector<Step> merges(std::span<const StepResult> cuts) const;

 private:
  bool needs_cutting(const ChunkPlan& plan) const { return !spec_.buckets && plan.buckets > 1; }
  Partitioning partitioning_of(const ChunkPlan& plan, std::uint32_t bucket) const;

  PartitionsSpec spec_;
  std::uint32_t steps_max_;
  std::vector<std::string> discovered_;
  std::map<Interval, ChunkToCut> chunks_;
};

}  // namespace ogham
