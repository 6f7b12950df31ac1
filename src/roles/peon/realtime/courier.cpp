#include "roles/peon/realtime/courier.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "base/number_text.h"

namespace ogham {
namespace {

using Step = LiveSequence::Step;

constexpr Millis kFirstHandOffPause = 10;
constexpr Millis kLongestHandOffPause = 1000;

// A stream of nothing but bad rows makes no more calls than this allows.
constexpr Millis kRejectsDelay = 50;

void keep_latest(std::deque<RejectedRow>& rejects) {
  while (rejects.size() > StreamStore::kRejectedRowsKept) rejects.pop_front();
}

}  // namespace

Courier::Courier(NodeState& node)
    : node_(node),
      upload_(node, node.workshop.uploads, [this] { upload(); }),
      publish_(node, node.workshop.calls, [this] { publish(); }),
      hand_off_(node, node.workshop.calls, [this] { hand_off(); }),
      report_(node, node.workshop.calls, [this] { report_rejects(); }) {}

void Courier::stop() {
  for (Errand* errand : {&publish_, &upload_, &hand_off_, &report_}) errand->stop();
}

LiveSequence* Courier::first_at(Step step) const {
  const std::scoped_lock lock(node_.mutex);
  const auto first = std::ranges::find_if(
      node_.sequences, [&](const LiveSequence& sequence) { return sequence.step <= step; });
  return first != node_.sequences.end() && first->step == step ? &*first : nullptr;
}

void Courier::upload() {
  remove_unwanted_uploads();
  LiveSequence* sequence = first_at(Step::kUploading);
  if (sequence == nullptr) return;
  DeepStorage& storage = node_.workshop.resources.storage;
  const auto slots = sequence->slots | std::views::values;
  for (const LiveSlot& slot : slots | std::views::drop(uploaded_slots_)) {
    node_.cancellation.check();
    storage.put(slot.final->record.file.key, slot.pieces[0].file->path());
    ++uploaded_slots_;
  }

  // What a failed sync leaves cannot be trusted, so the files are then put again.
  uploaded_slots_ = 0;
  std::vector<std::string> keys;
  for (const LiveSlot& slot : slots) keys.push_back(slot.final->record.file.key);
  storage.sync(keys);
  for (LiveSlot& slot : slots) slot.pieces[0].file.reset();

  const std::scoped_lock lock(node_.mutex);
  sequence->step = Step::kPublishing;
  publish_.wake();
  upload_.wake();
}

// No upload is removed because a call failed: an earlier one, whose reply was lost, may have
// worked.
void Courier::publish() {
  LiveSequence* sequence = first_at(Step::kPublishing);
  if (sequence == nullptr) return;
  report_rejects();

  SequenceOutput output{.counts = sequence->counts, .state = sequence->state};
  for (const LiveSlot& slot : sequence->slots | std::views::values)
    output.files.push_back(slot.final->record);
  auto published = std::get<PublishedKeys>(
      node_.call(PublishSequence{.sequence = sequence->id, .output = std::move(output)}));
  const bool has_same_rows = settle(*sequence, std::move(published.keys));

  // Otherwise it stays as it is for Brokers that have not heard yet, and the others ask elsewhere.
  if (const std::scoped_lock lock(node_.mutex); has_same_rows) {
    sequence->stage = LiveStage::kPublished;
    sequence->show();
  }
  if (sequence->on_published) sequence->on_published();

  const std::scoped_lock lock(node_.mutex);
  sequence->step = Step::kHandingOff;
  hand_off_pause_ = kFirstHandOffPause;
  hand_off_.wake(hand_off_pause_);
  publish_.wake();
}

bool Courier::settle(const LiveSequence& sequence, std::vector<std::string> published_keys) {
  std::ranges::sort(published_keys);
  bool has_same_rows = published_keys.size() == sequence.slots.size();
  std::vector<std::string> unwanted;
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  for (const LiveSlot& slot : sequence.slots | std::views::values) {
    const LiveSlot::Final& final = *slot.final;
    rows += final.record.rows;
    bytes += final.record.file.size_bytes;
    if (std::ranges::binary_search(published_keys, final.record.file.key)) continue;
    unwanted.push_back(final.record.file.key);
    const auto twin = std::ranges::lower_bound(published_keys, final.key_stem);
    if (twin == published_keys.end() || !twin->starts_with(final.key_stem)) has_same_rows = false;
  }
  if (unwanted.empty()) {
    node_.log(fmt::format("Published sequence {}: {} row(s) in {} segment(s), of {}.", sequence.id,
                          rows, sequence.slots.size(), format_bytes(bytes)));
    return has_same_rows;
  }
  node_.log(fmt::format("Sequence {} was published by another node.", sequence.id));
  const std::scoped_lock lock(node_.mutex);
  unwanted_keys_.append_range(unwanted);
  upload_.wake();
  return has_same_rows;
}

void Courier::remove_unwanted_uploads() {
  std::unique_lock lock(node_.mutex);
  const std::vector<std::string> keys = std::exchange(unwanted_keys_, {});
  lock.unlock();
  try {
    for (const std::string& key : keys) node_.workshop.resources.storage.remove(key);
  } catch (const Error& error) {
    node_.log(fmt::format("Files that no segment uses stay in deep storage: {}", error.what()));
  }
}

void Courier::hand_off() {
  std::unique_lock lock(node_.mutex);
  std::vector<SequenceId> waiting;
  for (const LiveSequence& sequence : node_.sequences) {
    if (sequence.step == Step::kHandingOff) waiting.push_back(sequence.id);
  }
  lock.unlock();

  for (const SequenceId id : waiting) {
    HandOff progress{.done = true};
    try {
      progress = std::get<HandOff>(node_.call(CheckHandOff{.sequence = id}));
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kNotFound) throw;  // Forgotten, as it was handed off long ago.
    }
    if (!progress.done) {
      hand_off_pause_ = std::min(hand_off_pause_ + (hand_off_pause_ / 4), kLongestHandOffPause);
      hand_off_.wake(hand_off_pause_);
      continue;
    }
    if (progress.unloaded_rows > 0) {
      node_.log(fmt::format(
          "{} row(s) of sequence {} are stored, but no load rule covers them, so queries no "
          "longer see them.",
          progress.unloaded_rows, id));
    }
    std::list<LiveSequence> dropped;  // Unannounced and unmapped without the lock.
    const std::scoped_lock dropping(node_.mutex);
    dropped.splice(dropped.end(), node_.sequences,
                   std::ranges::find(node_.sequences, id, &LiveSequence::id));
  }
}

void Courier::add_rejects(std::vector<RejectedRow> rejects) {
  if (rejects.empty()) return;
  node_.rejects.append_range(rejects | std::views::as_rvalue);
  keep_latest(node_.rejects);
  report_.wake(kRejectsDelay);
}

void Courier::report_rejects() {
  std::unique_lock lock(node_.mutex);
  const std::deque<RejectedRow> rows = std::exchange(node_.rejects, {});
  lock.unlock();
  if (rows.empty()) return;
  try {
    node_.call(ReportRejects{.rows = {std::from_range, rows}});
  } catch (...) {
    lock.lock();
    node_.rejects.prepend_range(rows);
    keep_latest(node_.rejects);
    throw;
  }
}

}  // namespace ogham
