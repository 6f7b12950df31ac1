#include "roles/peon/push/logged_node.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

#include "backends/log.h"
#include "backends/storage/local_files.h"
#include "base/hash.h"
#include "roles/peon/push/log_disk.h"

namespace ogham {
namespace {

constexpr std::uint64_t kSequenceBytesMax = std::uint64_t{1} << 30;  // Bounds the time to replay.
constexpr Millis kBrokerPatienceMillis = 10 * kMillisPerSecond;

/// Age and rows are judged here instead, since the spec can change while the node lives.
RealtimeOptions node_options(const LogPlace& place) {
  return {.stream = place.stream,
          .datasource = place.datasource,
          .owner = place.owner(),
          .age_max = kEternity.end,
          .rows_max = std::numeric_limits<std::uint64_t>::max(),
          .log = [name = place.datasource](std::string_view sentence) {
            log_info("Push to {}: {}", name, sentence);
          }};
}

std::int64_t stored_position(const StreamRecord& stream, const std::string& log) {
  const auto found = stream.positions.find(log);
  return found == stream.positions.end() ? 0 : found->second;
}

}  // namespace

void PushedBatch::read(std::shared_ptr<const PushSpec> by_spec, WorkerPool& pool) {
  spec = std::move(by_spec);
  rows = spec->read(label, text(), pool);
  receipt = {.key = hash_bytes(label.key), .text = hash_bytes(text()), .counts = rows.counts};
}

LoggedNode::LoggedNode(const PushResources& resources, StreamOwner& owner, std::string folder,
                       const StreamProgress& progress)
    : resources_(resources),
      owner_(owner),
      folder_(std::move(folder)),
      earlier_counts_(progress.stream.counts),
      state_(decode_state(progress.stream.state)),
      spec_(std::make_shared<PushSpec>(owner.place().datasource, state_.spec_json)),
      position_(stored_position(progress.stream, owner.place().log)),
      published_position_(std::make_shared<std::atomic<std::int64_t>>(position_.load())),
      node_(resources.realtime, node_options(owner.place())) {
  check_files(progress);
  for (const SequenceRecord& sequence : progress.unpublished) replay(sequence);
  node_.start_serving();
  // Otherwise the next push would need an Overlord, though it brought nothing new.
  if (replayed_change_ != 0) node_.await_brokers(replayed_change_);
}

void LoggedNode::write(std::span<PushedBatch* const> batches) {
  owner_.make_sure();
  std::vector<PushedBatch*> waiting(batches.begin(), batches.end());
  while (!waiting.empty()) {
    // Of those that share a key, the rest wait to see whether the first is stored.
    std::vector<PushedBatch*> fresh;
    std::set<std::string_view> keys;
    for (PushedBatch* batch : std::exchange(waiting, {})) {
      if (settle_if_repeat(*batch)) continue;
      const bool is_first = batch->label.key.empty() || keys.insert(batch->label.key).second;
      (is_first ? fresh : waiting).push_back(batch);
    }
    if (!fresh.empty()) store(fresh);
  }
  owner_.make_sure();  // The process may have been paused for any time since it last did.
}

bool LoggedNode::settle_if_repeat(PushedBatch& batch) const {
  const Receipt* earlier =
      batch.label.key.empty() ? nullptr : state_.receipts.find(batch.receipt.key);
  if (earlier == nullptr) return false;
  if (earlier->text == batch.receipt.text) {
    batch.receipt = *earlier;
    batch.is_repeat = true;
  } else {
    batch.failure = std::make_exception_ptr(
        Error(ErrorKind::kInvalidInput,
              "This Idempotency-Key was used before with another body, so nothing was stored. "
              "Give each batch a key of its own."));
  }
  return true;
}

void LoggedNode::store(std::span<PushedBatch* const> batches) {
  open();
  std::optional<RealtimeNode::Prepared> rows;
  try {
    rows.emplace(prepare(batches));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kConflict) throw;
    // One batch that cannot have its slots or columns must not fail the others.
    if (batches.size() == 1) {
      batches.front()->failure = std::current_exception();
    } else {
      for (PushedBatch* const& batch : batches) store({&batch, 1});
    }
    return;
  }
  await_brokers(rows->needed_change());
  std::vector<const LogRecord*> records;
  for (const PushedBatch* batch : batches) records.push_back(&batch->record);
  file_.value().append(records);
  commit(std::move(*rows), batches);
}

RealtimeNode::Prepared LoggedNode::prepare(std::span<PushedBatch* const> batches) {
  std::vector<StreamRows> rows;
  std::int64_t position = position_;
  for (PushedBatch* batch : batches) {
    if (batch->spec != spec_) batch->read(spec_, resources_.pool);
    batch->receipt.position = position++;
    const auto place = [&](RejectedRow& row) {
      row.part = owner_.place().log;
      row.position = batch->receipt.position;
      row.seen_at = batch->label.arrived_at;
    };
    StreamRows& placed = rows.emplace_back(batch->rows);
    std::ranges::for_each(placed.rejects, place);
    std::ranges::for_each(placed.parts, place, &StreamRows::Part::origin);
  }
  return node_.prepare(rows);
}

void LoggedNode::await_brokers(ChangeId change) {
  for (const Stopwatch waited; change != 0 && !node_.await_brokers(change);) {
    resources_.stopping.check();
    if (waited.millis() < kBrokerPatienceMillis) continue;
    fail(ErrorKind::kUnavailable,
         "A Broker has not yet learnt of the batch's new segments or columns. Try again.");
  }
}

void LoggedNode::commit(RealtimeNode::Prepared rows, std::span<PushedBatch* const> batches) {
  node_.commit(std::move(rows));
  for (const PushedBatch* batch : batches) {
    if (!batch->label.key.empty()) state_.receipts.add(batch->receipt);
    sequence_rows_ += batch->rows.counts.processed + batch->rows.counts.processed_with_error;
    sequence_bytes_ += batch->text().size();
    ++position_;
  }
  state_.receipts.keep_latest(spec_->tuning().keys_max);
  is_full_ = sequence_rows_ >= spec_->tuning().rows_max || sequence_bytes_ >= kSequenceBytesMax;
}

void LoggedNode::change_spec(std::shared_ptr<const PushSpec> spec) {
  if (spec->json() != spec_->json()) {
    open();
    const LogRecord record = {
        .label = encode_label({.kind = LogLabel::Kind::kSpec, .arrived_at = current_time()}),
        .body = spec->json()};
    file_.value().append(std::array{&record});
    adopt(std::move(spec));
  }
  if (is_closing_) close();
}

// A spec is the last record of its file, so a sequence has rows of only one shape.
void LoggedNode::adopt(std::shared_ptr<const PushSpec> spec) {
  spec_ = std::move(spec);
  state_.spec_json = spec_->json();
  is_closing_ = true;
  ++position_;
}

void LoggedNode::open() {
  if (is_closing_) close();
  if (is_open_) return;
  if (!file_) {
    make_durable_folder(folder_);
    file_ = LogAppender::create(log_file_path(folder_, state_.next_file), position_);
  }
  const std::string& log = owner_.place().log;
  const BeginSequence wanted = {
      .lane = log, .number = state_.next_file, .start = {{log, position_}}};
  start(std::get<SequenceRecord>(owner_.call(wanted)), current_time());
}

void LoggedNode::start(const SequenceRecord& sequence, Millis opened_at) {
  node_.open(sequence, spec_->sink());
  sequence_ = sequence.id;
  sequence_rows_ = 0;
  sequence_bytes_ = 0;
  is_full_ = false;
  closes_at_ = opened_at + spec_->tuning().age_max;
  is_open_ = true;
}

void LoggedNode::close() {
  if (!is_open_) return;
  // The seal keeps a later process from writing on, while this call may be yet to arrive.
  is_closing_ = true;
  file_.value().seal();
  const Positions end = {{owner_.place().log, position_}};
  const StreamReply closed = owner_.call(CloseSequence{.sequence = sequence_, .end = end});
  if (std::get<SequenceRecord>(closed).end != end) {
    fail(ErrorKind::kConflict, "Another server is running on a copy of {}.", folder_);
  }
  finish();
}

void LoggedNode::finish() {
  const auto drop_file = [path = log_file_path(folder_, state_.next_file), end = position_.load(),
                          published = published_position_] {
    try {
      remove_path(path);
    } catch (const Error& error) {
      log_warning("{} The next start will remove it.", error.what());
    }
    *published = std::max(published->load(), end);
  };
  ++state_.next_file;
  node_.close(encode_state(state_), drop_file);
  file_.reset();
  ++closed_;
  is_open_ = false;
  is_closing_ = false;
}

bool LoggedNode::is_due_to_close() const {
  if (!is_open_) return false;
  if (is_closing_ || is_full_ || node_.is_due_to_close()) return true;
  // While publication is held up, a queue of small sequences would soon turn pushes away.
  return current_time() >= closes_at_ && node_.status().unpublished == 0;
}

LoggedNode::Status LoggedNode::status() const {
  // In this order, a sequence that is being closed never passes for one that was handed off.
  Status status = {.closed = closed_, .is_open = is_open_};
  status.node = node_.status();
  status.published_position = *published_position_;
  status.position = position_;
  status.node.counts += earlier_counts_;
  return status;
}

}  // namespace ogham
