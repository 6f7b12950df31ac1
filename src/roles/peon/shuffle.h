#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "roles/peon/task_context.h"
#include "roles/shuffle_files.h"

namespace ogham {

/// What a task and its subtasks pass one another through deep storage: steps, outcomes and runs.
/// The Overlord removes it all when the task ends.
class Shuffle final : public Shelf {
 public:
  /// `group` is the id of the task that supervises.
  Shuffle(const TaskContext& context, std::string_view group);

  std::string put(const std::string& path) override;
  void take(const std::string& name, const std::string& path) override;

  void put_step(const std::string& subtask, const Step& step);
  Step step_of(const std::string& subtask);

  void put_outcome(const SubtaskOutcome& outcome);
  SubtaskOutcome outcome_of(const std::string& subtask);

  /// Says that the input is at fault, so that trying again is pointless.
  void put_refusal(const std::string& subtask, const TaskTotals& totals);
  std::optional<TaskTotals> refusal_of(const std::string& subtask);

  /// Removes the runs that this attempt has put.
  void discard();

 private:
  std::string key_of(const std::string& subtask, std::string_view suffix) const;
  void write(const std::string& key, std::string_view bytes);
  std::string read(const std::string& key);

  const TaskContext& context_;
  std::string prefix_;
  std::vector<std::string> runs_;
};

}  // namespace ogham
