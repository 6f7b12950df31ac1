#include "roles/peon/realtime/merger.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "backends/storage/keys.h"
#include "base/file.h"
#include "base/hash.h"
#include "ingest/live/merge_policy.h"
#include "ingest/live/piece_writer.h"
#include "ingest/task_memory.h"

namespace ogham {
namespace {

// A merge of so many rows takes long enough to hold up small ones, and its result lives long enough
// to be worth a file.
constexpr std::size_t kLargeRows = 256 * 1024;

// A slot that has had no rows for so long may get no more.
constexpr Millis kQuietMillis = 2 * kMillisPerSecond;

// From this size its rows go to disk, or a stream that moves on would leave them all in memory.
constexpr std::size_t kQuietFileRows = 32 * 1024;

// Columns that keep changing type could make every piece unlike the others. Beyond so many, pieces
// are merged whatever their types.
constexpr std::size_t kUnlikePiecesMax = 8 * kPiecesPerMerge;

enum class Purpose : std::uint8_t { kFreeMemory, kFewerPieces, kFinalFile, kTidiness };

bool holds_memory(const SharedPiece& piece) {
  return piece->memory_bytes() > 0;
}

std::vector<SharedPiece> those_in_memory(std::span<const SharedPiece> pieces) {
  return {std::from_range, pieces | std::views::filter(holds_memory)};
}

std::size_t memory_bytes_of(const std::list<LiveSequence>& sequences) {
  std::size_t bytes = 0;
  for (const LiveSequence& sequence : sequences) {
    for (const LiveSlot& slot : sequence.slots | std::views::values) {
      for (const LiveSlot::Held& held : slot.pieces) bytes += held.piece->memory_bytes();
    }
  }
  return bytes;
}

std::vector<SharedPiece> idle_pieces(const LiveSlot& slot) {
  std::vector<SharedPiece> pieces;
  for (const LiveSlot::Held& held : slot.pieces) {
    if (!held.is_merging) pieces.push_back(held.piece);
  }
  return pieces;
}

std::vector<SharedPiece> worth_merging(std::span<const SharedPiece> pieces, bool is_quiet) {
  const std::vector<std::size_t> rows(std::from_range,
                                      pieces | std::views::transform(&Piece::rows));
  std::vector<SharedPiece> chosen;
  for (const std::size_t place : choose_merge(rows, is_quiet)) chosen.push_back(pieces[place]);
  return chosen;
}

/// What `choose` takes of the first group of like types of which it takes any.
template <typename Choose>
std::vector<SharedPiece> choose_alike(std::span<const SharedPiece> pieces, const Choose& choose) {
  std::vector<SharedPiece> chosen = choose(pieces);
  if (chosen.empty() || pieces.size() > kUnlikePiecesMax) return chosen;
  std::vector<PieceInput> inputs;
  for (const SharedPiece& piece : pieces) inputs.push_back(PieceInput::of(*piece));
  for (const std::vector<std::size_t>& places : group_by_types(inputs)) {
    std::vector<SharedPiece> alike;
    alike.reserve(places.size());
    for (const std::size_t place : places) alike.push_back(pieces[place]);
    chosen = choose(alike);
    if (!chosen.empty()) break;
  }
  return chosen;
}

}  // namespace

/// Its sequence cannot be dropped meanwhile, as that takes the final file of every slot.
struct Merger::Merge {
  Purpose purpose;
  LiveSequence* sequence;
  std::uint32_t slot_number;
  LiveSlot* slot;
  std::shared_ptr<const SinkSpec> spec;
  std::vector<SharedPiece> inputs;

  std::size_t rows() const {
    return std::ranges::fold_left(inputs | std::views::transform(&Piece::rows), 0UZ, std::plus());
  }

  Kind kind() const {
    if (rows() >= kLargeRows) return Kind::kLargeFile;
    const bool needs_file = purpose == Purpose::kFreeMemory || purpose == Purpose::kFinalFile ||
                            (purpose == Purpose::kTidiness && rows() >= kQuietFileRows);
    return needs_file ? Kind::kSmallFile : Kind::kInMemory;
  }

  bool takes(const LiveSlot::Held& held) const { return std::ranges::contains(inputs, held.piece); }

  void mark_inputs(bool is_merging) const {
    for (LiveSlot::Held& held : slot->pieces) {
      if (takes(held)) held.is_merging = is_merging;
    }
  }
};

Merger::Merger(NodeState& node, std::function<void()> on_merged)
    : node_(node),
      on_merged_(std::move(on_merged)),
      in_memory_(node, node.workshop.small_merges, [this] { run_round(Kind::kInMemory); }),
      small_files_(node, node.workshop.small_files, [this] { run_round(Kind::kSmallFile); }),
      large_files_(node, node.workshop.large_files, [this] { run_round(Kind::kLargeFile); }) {}

void Merger::stop() {
  for (Errand* errand : {&in_memory_, &small_files_, &large_files_}) errand->stop();
}

Errand& Merger::errand_for(Kind kind) {
  if (kind == Kind::kInMemory) return in_memory_;
  return kind == Kind::kSmallFile ? small_files_ : large_files_;
}

// A round does one merge, so that the nodes of a process take turns.
void Merger::run_round(Kind kind) {
  std::unique_lock lock(node_.mutex);
  pass_on_merged_sequences();
  std::vector<Merge> merges = plan();
  for (const Merge& merge : merges) errand_for(merge.kind()).wake();
  const auto mine = std::ranges::find(merges, kind, &Merge::kind);
  if (mine == merges.end()) return;
  const Merge merge = std::move(*mine);
  merges.clear();
  merge.mark_inputs(true);
  lock.unlock();

  try {
    perform(merge);
  } catch (...) {
    lock.lock();
    merge.mark_inputs(false);
    throw;
  }
  if (kind == Kind::kLargeFile) TaskMemory::trim();
  in_memory_.wake();
}

void Merger::pass_on_merged_sequences() {
  const auto is_final = [](const LiveSlot& slot) { return slot.final.has_value(); };
  for (LiveSequence& sequence : node_.sequences) {
    if (sequence.step != LiveSequence::Step::kMerging) continue;
    if (!std::ranges::all_of(sequence.slots | std::views::values, is_final)) continue;
    sequence.step = LiveSequence::Step::kUploading;
    on_merged_();
  }
}

std::vector<Merger::Merge> Merger::plan() {
  const bool relieves = node_.workshop.should_relieve(memory_bytes_of(node_.sequences));
  std::vector<Merge> merges;
  for (LiveSequence& sequence : node_.sequences) {
    if (sequence.step <= LiveSequence::Step::kMerging) plan_for(sequence, relieves, merges);
  }
  std::ranges::stable_sort(merges, [](const Merge& a, const Merge& b) {
    if (a.purpose != b.purpose) return a.purpose < b.purpose;
    return a.purpose == Purpose::kFreeMemory && a.rows() > b.rows();
  });
  return merges;
}

void Merger::plan_for(LiveSequence& sequence, bool relieves, std::vector<Merge>& merges) {
  for (auto& numbered : sequence.slots) {
    const std::uint32_t slot_number = numbered.first;
    LiveSlot& slot = numbered.second;
    if (slot.final) continue;
    const auto propose = [&](Purpose purpose, std::vector<SharedPiece> inputs) {
      if (inputs.empty()) return;
      merges.push_back({.purpose = purpose,
                        .sequence = &sequence,
                        .slot_number = slot_number,
                        .slot = &slot,
                        .spec = sequence.spec,
                        .inputs = std::move(inputs)});
    };
    std::vector<SharedPiece> pieces = idle_pieces(slot);
    const bool is_idle = pieces.size() == slot.pieces.size();
    const bool is_closed = sequence.step == LiveSequence::Step::kMerging;
    const auto is_unbooked = [](const SharedPiece& piece) {
      return holds_memory(piece) && !piece->is_booked();
    };
    if (!is_closed && (relieves || std::ranges::any_of(pieces, is_unbooked)))
      propose(Purpose::kFreeMemory, choose_alike(pieces, those_in_memory));

    if (is_closed) {
      if (is_idle) propose(Purpose::kFinalFile, std::move(pieces));
    } else if (pieces.size() > 1) {
      const Millis until_quiet = kQuietMillis - slot.since_rows.millis();
      if (until_quiet > 0) in_memory_.wake(until_quiet);
      if (until_quiet > 0 || is_idle) {
        propose(until_quiet > 0 ? Purpose::kFewerPieces : Purpose::kTidiness,
                choose_alike(pieces,
                             [&](auto alike) { return worth_merging(alike, until_quiet <= 0); }));
      }
    }
  }
}

void Merger::perform(const Merge& merge) {
  LiveSlot::Held merged = make(merge);
  std::optional<LiveSlot::Final> final;
  if (merge.purpose == Purpose::kFinalFile) final = describe(merge, merged);

  std::vector<LiveSlot::Held> pieces;  // Those that are replaced go without the lock.
  const std::scoped_lock lock(node_.mutex);
  for (const LiveSlot::Held& held : merge.slot->pieces) {
    if (!merge.takes(held)) {
      pieces.push_back(held);
    } else if (merged.piece) {
      pieces.push_back(std::exchange(merged, {}));
    }
  }
  merge.slot->pieces.swap(pieces);
  merge.slot->final = std::move(final);
  merge.sequence->show();
}

LiveSlot::Held Merger::make(const Merge& merge) const {
  Workshop& workshop = node_.workshop;
  const bool is_final = merge.purpose == Purpose::kFinalFile;
  if (is_final && merge.inputs.size() == 1 && is_finished(*merge.inputs[0], *merge.spec)) {
    const std::scoped_lock lock(node_.mutex);
    const LiveSlot::Held& only = merge.slot->pieces[0];
    if (only.file) return {.piece = only.piece, .file = only.file};
  }

  std::vector<PieceInput> inputs;
  std::size_t work_bytes = 0;
  for (const SharedPiece& piece : merge.inputs) {
    inputs.push_back(PieceInput::of(*piece));
    work_bytes += piece->merge_bytes(workshop.merge_threads());
  }
  // To wait for room could be to wait for ever, and closing sequences in time bounds this.
  Reservation work(workshop.memory.budget());
  std::ignore = work.try_resize(work_bytes);

  const PieceRecipe recipe{.inputs = inputs,
                           .spec = *merge.spec,
                           .pool = workshop.merge_pool(),
                           .memory = workshop.memory,
                           .cancellation = node_.cancellation,
                           .is_final = is_final};
  if (merge.kind() == Kind::kInMemory) return {.piece = make_piece(recipe)};
  auto file = std::make_shared<const ScratchFile>(workshop.resources.scratch_folder);
  return {.piece = write_piece(recipe, file->path()), .file = std::move(file)};
}

LiveSlot::Final Merger::describe(const Merge& merge, const LiveSlot::Held& merged) const {
  const Piece& piece = *merged.piece;
  const MappedFile mapped(merged.file->path());
  const std::uint64_t hash = hash_bytes(mapped.bytes());
  std::string stem = streamed_key_stem(node_.options.datasource, merge.slot->times,
                                       merge.sequence->id, merge.slot_number, hash);
  const auto is_stored_metric = [&](const StoredColumn& column) {
    return column.is_metric() && piece.segment().find_column(column.field.name) != nullptr;
  };
  return {.record = {.slot = merge.slot_number,
                     .file = {.key = streamed_key(stem, node_.attempt),
                              .size_bytes = mapped.bytes().size(),
                              .hash = hash},
                     .rows = piece.rows(),
                     .fields = piece.segment().fields(),
                     .metrics = static_cast<std::uint32_t>(
                         std::ranges::count_if(merge.spec->columns, is_stored_metric))},
          .key_stem = std::move(stem)};
}

}  // namespace ogham
