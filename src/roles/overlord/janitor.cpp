#include "roles/overlord/janitor.h"

#include <algorithm>
#include <utility>

#include "backends/log.h"
#include "ingest/batch_task.h"
#include "ingest/kafka/lane_spec.h"
#include "protocol/message.h"
#include "roles/overlord/clean_up.h"
#include "roles/shuffle_files.h"

namespace ogham {

Janitor::Janitor(MetadataStore& metadata, DeepStorage& storage, Uploads& uploads,
                 std::string scratch_folder)
    : metadata_(metadata),
      storage_(storage),
      uploads_(uploads),
      scratch_folder_(std::move(scratch_folder)),
      duty_("Overlord's janitor", [this] { run_round(); }) {
  duty_.start_in_background();
}

void Janitor::remove_uploads(const std::vector<std::string>& ids) {
  if (ids.empty()) return;
  const std::scoped_lock lock(mutex_);
  used_uploads_.insert_range(ids);
  duty_.wake();
}

void Janitor::sweep() {
  const std::scoped_lock lock(mutex_);
  ++sweeps_asked_;
  duty_.wake();
}

void Janitor::clean_up(const Epoch& epoch, const Upkeep& upkeep) {
  const std::scoped_lock lock(mutex_);
  clean_up_asked_.emplace(epoch, upkeep);
  duty_.wake();
}

void Janitor::clean_up_if_asked() {
  std::unique_lock lock(mutex_);
  const auto asked = std::exchange(clean_up_asked_, std::nullopt);
  lock.unlock();
  if (!asked) return;
  try {
    ogham::clean_up(asked->first, asked->second, metadata_, storage_, scratch_folder_);
  } catch (const Error& error) {
    log_warning("The clean-up has stopped until its next turn: {}", error.what());
  }
}

void Janitor::run_round() {
  std::unique_lock lock(mutex_);
  const std::uint64_t asked = sweeps_asked_;
  while (!used_uploads_.empty()) {
    const std::string id = *used_uploads_.begin();
    lock.unlock();
    uploads_.remove(id);
    lock.lock();
    used_uploads_.erase(id);
  }
  lock.unlock();
  if (asked != sweeps_done_) sweep_now();
  sweeps_done_ = asked;
  clean_up_if_asked();
}

void Janitor::sweep_now() {
  // Files first: the task of any that is listed was stored before it, and so is seen below.
  const std::vector<DeepStorage::Item> shared = storage_.list(std::string(kShuffleFolder));
  std::vector<std::string> wanted_prefixes;
  std::set<std::string> wanted_uploads;
  for (const TaskRecord& task : metadata_.active_tasks()) {
    if (!task.parent.empty() || task.type == kKafkaTaskType) continue;
    wanted_prefixes.push_back(shuffle_prefix(task.id));
    wanted_uploads.insert_range(summarise_task(metadata_.task_spec(task.id)).uploads);
  }
  for (const DeepStorage::Item& item : shared) {
    const auto owns = [&](const std::string& prefix) { return item.key.starts_with(prefix); };
    if (std::ranges::any_of(wanted_prefixes, owns)) continue;
    if (item.key.ends_with(kOutcomeSuffix)) remove_unpublished_segments(item.key);
    storage_.remove(item.key);
  }
  uploads_.sweep(wanted_uploads);
}

// A parent publishes only what has succeeded, and one that was killed could remove nothing.
void Janitor::remove_unpublished_segments(const std::string& outcome_key) {
  try {
    const auto outcome =
        decode_message<SubtaskOutcome>(fetch_checked(storage_, outcome_key, scratch_folder_));
    const TaskRecord subtask = metadata_.task(outcome.subtask);
    const TaskRecord parent = metadata_.task(subtask.parent);
    const bool never_published = subtask.state == TaskState::kFailed ||
                                 (parent.state == TaskState::kFailed && parent.publication == 0);
    if (!never_published) return;
    for (const SegmentRecord& segment : outcome.segments) storage_.remove(segment.file->key);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kUnavailable) throw;
    log_warning("The segment files that {} lists may be left over: {}", outcome_key, error.what());
  }
}

}  // namespace ogham
