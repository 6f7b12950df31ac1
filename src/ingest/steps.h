#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"
#include "ingest/input_source.h"
#include "timeline/partitioning.h"

// A batch task is done in steps, by the task itself or by subtasks. All of these are plain values.
//
// With dynamic partitions, reading writes the segments. Otherwise reading writes runs and samples
// them; the samples decide each chunk's buckets; runs are cut by bucket; and each bucket's runs are
// merged into its segment. So the input is read and parsed only once.

namespace ogham {

/// Sorted and rolled-up rows of one chunk, in a file of the segment format that lies on the Shelf.
struct Run {
  std::string name;
  Interval chunk;
  std::uint32_t bucket = 0;  // Once it has been cut.
  std::uint64_t rows = 0;
};

/// How one chunk is divided.
struct ChunkPlan {
  std::uint32_t buckets = 1;
  std::vector<PartitionKey> bounds;  // For ranges: where each bucket but the first starts.
};

/// A row that was picked at random. Rows that roll up into one are picked together or not at all.
struct Sample {
  std::uint64_t identity = 0;  // The same for such rows.
  PartitionKey key;            // Only for ranges.
};

struct ChunkSamples {
  Interval chunk;
  std::vector<Sample> samples;
};

struct ReadStep {
  std::vector<InputItem> items;
};

struct ChunkToCut {
  ChunkPlan plan;
  std::vector<Run> runs;
};

struct CutStep {
  std::vector<ChunkToCut> chunks;
};

struct BucketToMerge {
  Partitioning partitioning;
  std::vector<Run> runs;
};

struct MergeStep {
  std::vector<std::string> discovered;
  std::vector<BucketToMerge> buckets;
};

using Step = std::variant<ReadStep, CutStep, MergeStep>;

/// What a step leaves for later ones. Its segments go to its Publisher instead.
struct StepResult {
  std::vector<Run> runs;
  std::vector<ChunkSamples> samples;
  std::vector<std::string> discovered;  // Dimensions that the spec does not list.
};

/// Keeps runs from one step to the next. Calls come one at a time.
class Shelf {
 public:
  virtual ~Shelf() = default;

  /// Takes a local file, which is then gone from `path`. Returns its name on the shelf.
  virtual std::string put(const std::string& path) = 0;

  /// Creates a local file, for the caller to remove. One attempt at one step asks for each name.
  virtual void take(const std::string& name, const std::string& path) = 0;
};

/// Gets steps done.
class StepRunner {
 public:
  virtual ~StepRunner() = default;

  /// Has the effect of doing each step exactly once, in any order. Returns their results in order.
  virtual std::vector<StepResult> run(const std::vector<Step>& steps) = 0;
};

}  // namespace ogham
