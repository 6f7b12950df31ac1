#include "exec/table.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/error.h"
#include "exec/memory_policy.h"
#include "exec/pipeline.h"
#include "vector/dictionary.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr std::size_t kKeptEntriesMax = 4096;

/// Only a segment's dictionary is sorted, and only its entries can all be read without an error.
bool has_ids_worth_keeping(const Vector& column) {
  return column.dictionary() && column.dictionary()->is_sorted() &&
         column.dictionary()->size() <= kKeptEntriesMax;
}

/// Calls `copy(piece, first_row)` for each piece, on all threads if there are many.
template <typename Copy>
void for_each_piece(std::span<const Vector> pieces, const QueryContext& context, const Copy& copy) {
  constexpr std::size_t kPiecesPerTask = 64;
  std::vector<std::size_t> starts = {0};
  for (const Vector& piece : pieces) starts.push_back(starts.back() + piece.size());
  const std::size_t tasks = (pieces.size() + kPiecesPerTask - 1) / kPiecesPerTask;
  context.workers.run(tasks, [&](std::size_t task, std::size_t /*worker*/) {
    const std::size_t end = std::min((task + 1) * kPiecesPerTask, pieces.size());
    for (std::size_t i = task * kPiecesPerTask; i < end; ++i) copy(i, starts[i]);
  });
}

/// Joins flat pieces that own their text, which is not copied again.
Vector join_pieces(Type type, std::span<const Vector> pieces, const QueryContext& context) {
  if (std::ranges::any_of(pieces, &Vector::is_multi_value)) return concatenate(type, pieces);
  std::size_t rows = 0;
  bool has_nulls = false;
  auto owners = std::make_shared<std::vector<Vector>>();
  for (const Vector& piece : pieces) {
    rows += piece.size();
    has_nulls |= std::ranges::contains(piece.nulls(), 1);
    if (type.storage() == Storage::kString) owners->emplace_back().retain_strings_of(piece);
  }
  Vector whole = Vector::flat(type, rows);
  whole.retain(std::move(owners));
  const std::span<std::uint8_t> nulls =
      has_nulls ? whole.mutable_nulls() : std::span<std::uint8_t>();
  for_each_piece(pieces, context, [&](std::size_t i, std::size_t first) {
    with_storage(type, [&]<typename T> {
      std::ranges::copy(pieces[i].values<T>(), whole.mutable_values<T>().subspan(first).begin());
    });
    if (has_nulls) std::ranges::copy(pieces[i].nulls(), nulls.subspan(first).begin());
  });
  return whole;
}

/// Gathers one column. Pieces, unlike one growing array, never take memory that has not been
/// granted yet.
class ColumnPieces {
 public:
  ColumnPieces(Type type, bool keeps_ids) : type_(type), keeps_ids_(keeps_ids) {}

  std::size_t memory_bytes() const { return bytes_; }

  void add(const Vector& piece) {
    keeps_ids_ = keeps_ids_ && has_ids_worth_keeping(piece) &&
                 (piece.dictionary() == last_dictionary() || add_entries(piece.dictionary()));
    if (keeps_ids_) {
      first_ids_.push_back(static_cast<std::uint32_t>(entry_count_ - piece.dictionary()->size()));
      bytes_ += pieces_.emplace_back(piece).memory_bytes();
      rows_ += piece.size();
      return;
    }
    if (!first_ids_.empty()) give_up_ids();
    add_flat(piece);
  }

  Vector finish(const QueryContext& context) {
    const std::vector<Vector> pieces = std::exchange(pieces_, {});
    if (first_ids_.empty()) return join_pieces(type_, pieces, context);
    Vector whole = Vector::encoded(make_dictionary(concatenate(type_, entries_)), rows_);
    for_each_piece(pieces, context, [&](std::size_t i, std::size_t first) {
      std::ranges::transform(pieces[i].ids(), whole.mutable_ids().subspan(first).begin(),
                             [base = first_ids_[i]](std::uint32_t id) { return base + id; });
    });
    return whole;
  }

 private:
  std::shared_ptr<const Dictionary> last_dictionary() const {
    return pieces_.empty() ? nullptr : pieces_.back().dictionary();
  }

  /// False if the entries would come to outnumber the rows.
  bool add_entries(const std::shared_ptr<const Dictionary>& dictionary) {
    if (entry_count_ + dictionary->size() > kKeptEntriesMax + rows_) return false;
    entry_count_ += dictionary->size();
    bytes_ += entries_.emplace_back(dictionary->decode(Rows::range(0, dictionary->size())))
                  .memory_bytes();
    return true;
  }

  void give_up_ids() {
    first_ids_.clear();
    entries_.clear();
    bytes_ = 0;
    for (const Vector& piece : std::exchange(pieces_, {})) add_flat(piece);
  }

  void add_flat(const Vector& piece) {
    // Strings are copied, as they may be a few of many that their owner holds.
    const bool is_ready =
        piece.shape() == Vector::Shape::kFlat && type_.storage() != Storage::kString;
    pieces_.push_back(is_ready ? piece : concatenate(type_, std::span(&piece, 1)));
    bytes_ += pieces_.back().memory_bytes();
  }

  Type type_;
  bool keeps_ids_;
  std::vector<Vector> pieces_;
  std::size_t bytes_ = 0;

  // While the pieces are ids.
  std::vector<Vector> entries_;  // Of one dictionary after another.
  std::size_t entry_count_ = 0;
  std::vector<std::uint32_t> first_ids_;  // By piece: where its dictionary starts among them.
  std::size_t rows_ = 0;
};

Batches with_text(Batch rows, std::size_t /*worker*/) {
  for (Vector& column : rows.columns) {
    if (column.dictionary() && !has_ids_worth_keeping(column)) column = column.flatten();
  }
  co_yield std::move(rows);
}

}  // namespace

Table collect(BatchStream& input, std::span<const Type> types, const QueryContext& context) {
  QueryContext in_memory = context;
  in_memory.spill = nullptr;
  return collect_some(input, types, {}, in_memory);
}

Table collect_some(BatchStream& input, std::span<const Type> types, Collecting options,
                   const QueryContext& context) {
  constexpr std::size_t kRowsMax = std::size_t{1} << 31;
  Table table = {.memory = Reservation(context.memory)};
  // Giving up ids takes memory all at once.
  const bool keeps_ids = options.keeps_ids && has_ample_memory(context);
  std::vector<ColumnPieces> columns;
  columns.reserve(types.size());
  for (const Type type : types) columns.emplace_back(type, keeps_ids);

  while (const std::optional<Batch> batch = input.next()) {
    context.cancellation.check();
    table.rows.rows += batch->rows;
    if (table.rows.rows > kRowsMax) {
      fail(ErrorKind::kResourceLimit, "A sort or join cannot hold more than {} rows.", kRowsMax);
    }
    std::size_t held_bytes = table.rows.rows * options.extra_row_bytes;
    for (std::size_t column = 0; column < types.size(); ++column) {
      columns[column].add(batch->columns[column]);
      held_bytes += columns[column].memory_bytes();
    }
    table.is_whole =
        hold_or_spill(table.memory, held_bytes, context) && table.rows.rows <= options.rows_max;
    if (!table.is_whole) break;
  }
  for (ColumnPieces& column : columns) {
    Reservation copy(context.memory);
    hold_or_spill(copy, column.memory_bytes(), context);  // One that can spill has left room.
    table.rows.columns.push_back(column.finish(context));
  }
  return table;
}

Stream ready_to_collect(Stream input, const QueryContext& context) {
  return with_stage(std::move(input), {.apply = with_text}, context);
}

}  // namespace ogham
