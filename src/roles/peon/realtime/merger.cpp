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

enum class Purpose : std::uint8_t { kFreeMemory, kFewerPieces, kFinalFile, kTidiness };

bool holds_memory(const SharedPiece& piece) {
  return piece->memory_bytes() > 0;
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
  bool is_large() const { return rows() >= kLargeRows; }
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
      small_(node, node.workshop.small_merges, [this] { run_round(false); }),
      large_(node, node.workshop.large_merges, [this] { run_round(true); }) {}

void Merger::stop() {
  small_.stop();
  large_.stop();
}

// A round does one merge, so that the nodes of a process take turns.
void Merger::run_round(bool large) {
  std::unique_lock lock(node_.mutex);
  pass_on_merged_sequences();
  std::vector<Merge> merges = plan();
  if (!large && std::ranges::any_of(merges, &Merge::is_large)) large_.wake();
  const auto mine = std::ranges::find(merges, large, &Merge::is_large);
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
  if (large) TaskMemory::trim();
  small_.wake();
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
  for (auto& [number, slot] : sequence.slots) {
    if (slot.final) continue;
    const auto propose = [&](Purpose purpose, std::vector<SharedPiece> inputs) {
      if (!inputs.empty())
        merges.emplace_back(purpose, &sequence, number, &slot, sequence.spec, std::move(inputs));
    };
    std::vector<SharedPiece> pieces = idle_pieces(slot);
    const bool is_idle = pieces.size() == slot.pieces.size();
    const bool is_closed = sequence.step == LiveSequence::Step::kMerging;
    const auto is_unbooked = [](const SharedPiece& piece) {
      return holds_memory(piece) && !piece->is_booked();
    };
    if (!is_closed && (relieves || std::ranges::any_of(pieces, is_unbooked)))
      propose(Purpose::kFreeMemory, {std::from_range, pieces | std::views::filter(holds_memory)});

    if (is_closed) {
      if (is_idle) propose(Purpose::kFinalFile, std::move(pieces));
    } else if (pieces.size() > 1) {
      const Millis until_quiet = kQuietMillis - slot.since_rows.millis();
      if (until_quiet > 0) small_.wake(until_quiet);
      if (until_quiet > 0 || is_idle) {
        propose(until_quiet > 0 ? Purpose::kFewerPieces : Purpose::kTidiness,
                worth_merging(pieces, until_quiet <= 0));
      }
    }
  }
}

void Merger::perform(const Merge& merge) {
  Workshop& workshop = node_.workshop;
  const bool is_final = merge.purpose == Purpose::kFinalFile;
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
                           .always_indexed = is_final};
  std::unique_ptr<ScratchFile> file;
  if (is_final || merge.purpose == Purpose::kFreeMemory || merge.is_large())
    file = std::make_unique<ScratchFile>(workshop.resources.scratch_folder);
  SharedPiece merged = file ? write_piece(recipe, file->path()) : make_piece(recipe);
  std::optional<LiveSlot::Final> final;
  if (is_final) final = describe(merge, *merged, std::move(file));

  const std::scoped_lock lock(node_.mutex);
  std::vector<LiveSlot::Held>& pieces = merge.slot->pieces;
  const auto is_input = [&](const LiveSlot::Held& held) { return merge.takes(held); };
  *std::ranges::find_if(pieces, is_input) = {.piece = std::move(merged)};
  std::erase_if(pieces, is_input);
  merge.slot->final = std::move(final);
  merge.sequence->show();
}

LiveSlot::Final Merger::describe(const Merge& merge, const Piece& piece,
                                 std::unique_ptr<ScratchFile> file) const {
  const MappedFile mapped(file->path());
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
          .key_stem = std::move(stem),
          .local = std::move(file)};
}

}  // namespace ogham
