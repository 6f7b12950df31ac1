#include "roles/peon/realtime/realtime_node.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/random_id.h"
#include "ingest/live/merge_policy.h"
#include "ingest/live/sealer.h"
#include "roles/peon/realtime/courier.h"
#include "roles/peon/realtime/merger.h"

namespace ogham {
namespace {

using Step = LiveSequence::Step;

// With so many closed sequences waiting, the writer should wait too.
constexpr std::size_t kUnpublishedMax = 3;

// More than merges leave of a slot while they keep up.
constexpr std::size_t kSlotPiecesMax = 12 * kPiecesPerMerge;

// A merge spends time on every column of every row, even where it is NULL.
constexpr std::uint64_t kSlotCellsMax = 1'000'000'000;

AllocateSlots ask_for_slots(SequenceId sequence, std::vector<SlotWish> wishes,
                            const SinkSpec& spec) {
  AllocateSlots request{.sequence = sequence, .wishes = std::move(wishes)};
  for (const StoredColumn& column : spec.columns) {
    request.fields.push_back(column.field);
    if (column.is_metric()) ++request.metrics;
  }
  return request;
}

}  // namespace

struct RealtimeNode::Prepared::Contents {
  SequenceId sequence = 0;
  SealedRows rows;
  ChangeId needed_change = 0;
};

RealtimeNode::Prepared::Prepared(std::unique_ptr<Contents> contents)
    : contents_(std::move(contents)) {}
RealtimeNode::Prepared::Prepared(Prepared&&) noexcept = default;
RealtimeNode::Prepared::~Prepared() = default;

ChangeId RealtimeNode::Prepared::needed_change() const {
  return contents_->needed_change;
}

class RealtimeNode::Implementation {
 public:
  Implementation(Workshop& workshop, RealtimeOptions options)
      : node_{.workshop = workshop, .options = std::move(options), .attempt = random_id()},
        courier_(node_),
        merger_(node_, [this] { courier_.wake_to_upload(); }) {}

  ~Implementation() {
    node_.is_stopping = true;
    node_.cancellation.cancel();
    merger_.stop();
    courier_.stop();
  }

  StreamReply call(StreamCall::Request request) const { return node_.call(std::move(request)); }

  void open(SequenceId id, const SinkSpec& spec) {
    ensure(!sealer_, "a sequence is closed before the next is opened");
    const auto allocate = [this, id](std::vector<SlotWish> wishes, const SinkSpec& columns) {
      return std::get<SlotGrants>(call(ask_for_slots(id, std::move(wishes), columns)));
    };
    sealer_.emplace(spec, node_.options.slots_max, allocate, node_.workshop.resources.pool,
                    node_.workshop.memory);
    const std::scoped_lock lock(node_.mutex);
    open_ = &node_.sequences.emplace_back(LiveSequence{.id = id});
    since_first_row_.reset();
    is_full_ = false;
    if (is_serving_) post(*open_);
  }

  void start_serving() {
    const std::scoped_lock lock(node_.mutex);
    if (std::exchange(is_serving_, true)) return;
    for (LiveSequence& sequence : node_.sequences) post(sequence);
  }

  Prepared::Contents prepare(std::span<const StreamRows> rows) {
    ensure(sealer_.has_value(), "rows go to an open sequence");
    if (const std::scoped_lock lock(node_.mutex); node_.failure) throw Error(*node_.failure);
    Prepared::Contents prepared{.sequence = open_->id, .rows = sealer_->seal(rows)};
    if (prepared.rows.change > awaited_change_) prepared.needed_change = prepared.rows.change;
    return prepared;
  }

  bool await_brokers(ChangeId change) {
    if (change <= awaited_change_) return true;
    if (!std::get<bool>(call(AwaitBrokers{.change = change}))) return false;
    awaited_change_ = change;
    return true;
  }

  void commit(Prepared::Contents& prepared) {
    SealedRows& rows = prepared.rows;
    {
      const std::scoped_lock lock(node_.mutex);
      ensure(open_ != nullptr && open_->id == prepared.sequence,
             "rows are committed to the sequence for which they were prepared");
      open_->spec = sealer_->spec();
      for (auto& [slot, piece] : rows.pieces) {
        LiveSlot& live = open_->slots.try_emplace(slot.number, slot.rows).first->second;
        live.pieces.push_back({.piece = std::move(piece)});
        live.since_rows = {};
      }
      if (!rows.pieces.empty()) open_->show();
      open_->counts += rows.counts;
      counts_ += rows.counts;
      courier_.add_rejects(std::move(rows.rejects));
      if (!since_first_row_ && has_rows(rows.counts)) since_first_row_.emplace();
      is_full_ = is_full_ || rows.is_full || is_too_large(*open_);
    }
    if (rows.pieces.empty()) return;
    merger_.wake();
    node_.workshop.seek_relief();
  }

  bool is_due_to_close() const {
    const std::scoped_lock lock(node_.mutex);
    if (open_ == nullptr || !since_first_row_) return false;
    if (is_full_) return true;
    // During an outage a sequence outlives its age, so that rows can be taken for longer.
    const std::size_t waiting = unpublished();
    if (since_first_row_->millis() >= node_.options.age_max) return waiting + 1 < kUnpublishedMax;
    // If the disk does not bring relief, the memory is in the readers of very many pieces.
    return waiting == 0 && node_.workshop.memory.is_full() && is_mostly_readers(*open_);
  }

  void close(std::optional<std::string> state, std::function<void()> on_published) {
    ensure(sealer_.has_value(), "only an open sequence is closed");
    sealer_.reset();
    const std::scoped_lock lock(node_.mutex);
    LiveSequence& sequence = *std::exchange(open_, nullptr);
    sequence.state = std::move(state);
    sequence.on_published = std::move(on_published);
    sequence.step = Step::kMerging;
    sequence.stage = LiveStage::kClosed;
    sequence.show();
    merger_.wake();
  }

  bool is_overloaded() const {
    if (node_.workshop.memory.is_full()) {
      node_.workshop.seek_relief();
      return true;
    }
    const auto is_behind = [](const LiveSlot& slot) { return slot.pieces.size() > kSlotPiecesMax; };
    const std::scoped_lock lock(node_.mutex);
    return unpublished() >= kUnpublishedMax ||
           (open_ != nullptr && std::ranges::any_of(open_->slots | std::views::values, is_behind));
  }

  Status status() const {
    const std::scoped_lock lock(node_.mutex);
    return {.unpublished = unpublished(),
            .handing_off = static_cast<std::size_t>(
                std::ranges::count(node_.sequences, Step::kHandingOff, &LiveSequence::step)),
            .counts = counts_,
            .trouble = node_.troubles.empty() ? "" : node_.troubles.begin()->second,
            .failure = node_.failure};
  }

 private:
  static bool has_rows(const RowCounts& counts) {
    return counts.processed + counts.processed_with_error + counts.thrown_away +
               counts.unparseable >
           0;
  }

  void post(LiveSequence& sequence) const {
    sequence.posting = std::make_unique<LiveBoard::Posting>(node_.workshop.resources.board,
                                                            sequence.id, sequence.rows());
  }

  std::size_t unpublished() const {
    return std::ranges::count_if(node_.sequences, [](const LiveSequence& sequence) {
      return sequence.step != Step::kFilling && sequence.step != Step::kHandingOff;
    });
  }

  bool is_too_large(const LiveSequence& sequence) const {
    const Workshop& workshop = node_.workshop;
    std::uint64_t all_rows = 0;
    for (const LiveSlot& slot : sequence.slots | std::views::values) {
      std::size_t rows = 0;
      std::size_t merge_bytes = 0;
      for (const LiveSlot::Held& held : slot.pieces) {
        rows += held.piece->rows();
        merge_bytes += held.piece->merge_bytes(workshop.merge_threads());
      }
      if (rows >= sequence.spec->rows_per_segment ||
          rows * sequence.spec->columns.size() >= kSlotCellsMax ||
          merge_bytes >= workshop.memory.merge_bytes_max()) {
        return true;
      }
      all_rows += rows;
    }
    return all_rows >= node_.options.rows_max;
  }

  static bool is_mostly_readers(const LiveSequence& sequence) {
    std::size_t reader_bytes = 0;
    std::size_t row_bytes = 0;
    for (const LiveSlot& slot : sequence.slots | std::views::values) {
      for (const LiveSlot::Held& held : slot.pieces) {
        reader_bytes += held.piece->reader_bytes();
        row_bytes += held.piece->memory_bytes();
      }
    }
    return reader_bytes > row_bytes;
  }

  NodeState node_;
  Courier courier_;
  Merger merger_;

  // The writer's own.
  std::optional<Sealer> sealer_;
  ChangeId awaited_change_ = 0;

  // The writer changes these under the node's mutex.
  LiveSequence* open_ = nullptr;
  std::optional<Stopwatch> since_first_row_;
  bool is_full_ = false;
  bool is_serving_ = false;
  RowCounts counts_;
};

RealtimeNode::RealtimeNode(RealtimeHost& host, RealtimeOptions options)
    : implementation_(std::make_unique<Implementation>(*host.workshop_, std::move(options))) {}

RealtimeNode::~RealtimeNode() = default;

void RealtimeNode::open(const SequenceRecord& sequence, const SinkSpec& spec) {
  implementation_->open(sequence.id, spec);
}

void RealtimeNode::start_serving() {
  implementation_->start_serving();
}

RealtimeNode::Prepared RealtimeNode::prepare(std::span<const StreamRows> rows) {
  return Prepared(std::make_unique<Prepared::Contents>(implementation_->prepare(rows)));
}

bool RealtimeNode::await_brokers(ChangeId change) {
  return implementation_->await_brokers(change);
}

void RealtimeNode::commit(Prepared rows) {
  implementation_->commit(*rows.contents_);
}

bool RealtimeNode::is_due_to_close() const {
  return implementation_->is_due_to_close();
}

void RealtimeNode::close(std::optional<std::string> state, std::function<void()> on_published) {
  implementation_->close(std::move(state), std::move(on_published));
}

bool RealtimeNode::is_overloaded() const {
  return implementation_->is_overloaded();
}

RealtimeNode::Status RealtimeNode::status() const {
  return implementation_->status();
}

}  // namespace ogham
