#include <algorithm>
#include <thread>
#include <utility>

#include "backends/log.h"
#include "backends/storage/local_files.h"
#include "roles/peon/push/log_disk.h"
#include "roles/peon/push/logged_node.h"

// How a LoggedNode gets back the rows that were not published.

namespace ogham {
namespace {

constexpr std::size_t kGroupBytes = std::size_t{4} << 20;
constexpr std::size_t kGroupBatchesMax = 1000;
constexpr Millis kOverloadPatienceMillis = 2 * kMillisPerSecond;
constexpr std::chrono::milliseconds kOverloadPause{5};

void check_position(const std::string& path, std::string_view edge, std::int64_t found,
                    std::int64_t stored) {
  if (found == stored) return;
  fail(ErrorKind::kCorrupt, "The log {} {} at position {}, but the metadata store says {}.", path,
       edge, found, stored);
}

}  // namespace

void LoggedNode::check_files(const StreamProgress& progress) const {
  const std::vector<std::int64_t> files = log_file_numbers(folder_);
  for (const SequenceRecord& sequence : progress.unpublished) {
    if (std::ranges::contains(files, sequence.number)) continue;
    fail(ErrorKind::kCorrupt, "The log {} is missing.", log_file_path(folder_, sequence.number));
  }
  const std::int64_t first_not_begun = state_.next_file + std::ssize(progress.unpublished);
  for (const std::int64_t file : files) {
    const std::string path = log_file_path(folder_, file);
    if (file < state_.next_file) {
      remove_path(path);  // The process ended between publishing it and removing it.
    } else if (file >= first_not_begun && has_records(path)) {
      fail(ErrorKind::kCorrupt,
           "The metadata store knows nothing of the log {}, as if it had been restored from an "
           "older copy.",
           path);
    }
  }
}

void LoggedNode::replay(const SequenceRecord& sequence) {
  const std::string& log = owner_.place().log;
  const std::string path = log_file_path(folder_, sequence.number);
  LogReader reader(path);
  check_position(path, "starts", reader.position(), sequence.start.at(log));

  std::optional<LogRecord> record = reader.next();
  start(sequence, record ? decode_label(record->label).arrived_at : current_time());
  std::vector<PushedBatch> group;
  std::size_t group_bytes = 0;
  for (; record; record = reader.next()) {
    LogLabel label = decode_label(record->label);
    if (label.kind == LogLabel::Kind::kSpec) {
      replay(group);
      adopt(std::make_shared<PushSpec>(owner_.place().datasource, record->body));
      continue;
    }
    PushedBatch& batch = group.emplace_back(std::move(label), std::move(*record));
    batch.expanded = expand_batch(batch.record.body);
    group_bytes += batch.text().size();
    if (group_bytes < kGroupBytes && group.size() < kGroupBatchesMax) continue;
    replay(group);
    group_bytes = 0;
  }
  replay(group);

  if (sequence.state == SequenceState::kClosed) {
    check_position(path, "ends", reader.position(), sequence.end.at(log));
    finish();
    return;
  }
  if (reader.torn_bytes() > 0) {
    log_info("Cutting {} bytes that were never acknowledged from the end of {}.",
             reader.torn_bytes(), path);
  }
  file_ = LogAppender::resume(reader);
  if (reader.header().sealed) is_closing_ = true;
}

/// Leaves `batches` empty.
void LoggedNode::replay(std::vector<PushedBatch>& batches) {
  if (batches.empty()) return;
  // Lets memory drain to disk. But these rows were acknowledged, and must come back regardless.
  for (const Stopwatch waited;
       node_.is_overloaded() && waited.millis() < kOverloadPatienceMillis;) {
    std::this_thread::sleep_for(kOverloadPause);
  }
  resources_.stopping.check();

  std::vector<PushedBatch*> group;
  group.reserve(batches.size());
  for (PushedBatch& batch : batches) group.push_back(&batch);
  RealtimeNode::Prepared rows = prepare(group);
  replayed_change_ = std::max(replayed_change_, rows.needed_change());
  commit(std::move(rows), group);
  batches.clear();
}

}  // namespace ogham
