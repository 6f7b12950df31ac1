#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "ingest/batch_task.h"
#include "ingest/steps.h"
#include "ingest/task_memory.h"
#include "ingest/task_spec.h"
#include "segment/segment.h"

namespace ogham {

class SegmentSink;

/// Does steps here and now, one after another. The references must outlive it.
class StepWorker final : public StepRunner {
 public:
  /// If `rows` are given, they are what a step reads, in place of the task's source.
  StepWorker(const TaskSpec& task, const TaskEnvironment& environment, Shelf& shelf,
             TaskProgress& progress, BatchStream* rows = nullptr);

  std::vector<StepResult> run(const std::vector<Step>& steps) override;

 private:
  class RunShelver;

  StepResult perform(const ReadStep& step);
  StepResult perform(const CutStep& step);
  StepResult perform(const MergeStep& step);

  /// Returns the dimensions that it discovered.
  std::vector<std::string> read_into(SegmentSink& sink, const ReadStep& step);
  void pour_rows_into(SegmentSink& sink);
  void cut(const Segment& run, Interval chunk, const ChunkPlan& plan, std::vector<Run>& pieces);
  void merge(const BucketToMerge& bucket, const SinkSpec& spec);
  std::string new_path();

  const TaskSpec& task_;
  const TaskEnvironment& environment_;
  Shelf& shelf_;
  TaskProgress& progress_;
  BatchStream* rows_;
  TaskMemory memory_;
  std::size_t files_ = 0;
};

}  // namespace ogham
