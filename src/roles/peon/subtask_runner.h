#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ingest/steps.h"
#include "ingest/task_spec.h"
#include "roles/peon/shuffle.h"
#include "roles/peon/task_output.h"

namespace ogham {

/// Has each step done by a subtask, and by another if that one fails. The segments and the counts
/// of the one that succeeds become the task's own. The references must outlive it.
class SubtaskRunner final : public StepRunner {
 public:
  SubtaskRunner(const TaskContext& context, const TaskSpec& task, TaskOutput& output);

  std::vector<StepResult> run(const std::vector<Step>& steps) override;

 private:
  struct Attempt {
    std::size_t step = 0;
    std::int64_t failures = 0;  // Of those before it.
  };

  /// Returns the subtask's id.
  std::string start(const Step& step);
  std::vector<TaskRecord> await_any(const std::vector<std::string>& ids);
  StepResult accept(const TaskRecord& subtask, std::size_t step);
  /// Throws unless the step is to be tried again.
  void excuse(const TaskRecord& subtask, const Attempt& attempt);

  const TaskContext& context_;
  const TaskSpec& task_;
  TaskOutput& output_;
  Shuffle shuffle_;
  std::size_t earlier_steps_ = 0;
};

}  // namespace ogham
