#include "ingest/live/piece_writer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/file.h"
#include "ingest/row_order.h"
#include "ingest/run_merger.h"

namespace ogham {
namespace {

using Types = boost::unordered_flat_map<std::string_view, Type>;
using RowNumbers = std::vector<std::uint32_t>;

// Fewer rows are scanned in microseconds, and soon merged again.
constexpr std::size_t kIndexedRowsMin = 32 * 1024;

// Fewer cells are encoded in the time that it takes to wake a thread.
constexpr std::size_t kParallelCellsMin = 8 * 1024;

Vector read_or_null(const PieceInput& input, const Field& field, Rows rows) {
  std::optional<Vector> values = input.read(field.name, rows);
  return values ? *std::move(values) : Vector::constant(field.type, {}, rows.size());
}

/// Rows are numbered through the inputs, one after another.
class PieceWriter {
 public:
  explicit PieceWriter(const PieceRecipe& recipe) : recipe_(recipe) {
    Types types;
    for (const PieceInput& input : recipe.inputs) {
      rows_ += input.rows;
      for (const Field& field : input.fields)
        types[field.name] = widen(types[field.name], field.type);
    }
    for (const StoredColumn& column : recipe.spec.columns) {
      const auto present = types.find(column.field.name);
      if (present == types.end()) continue;
      columns_.push_back(column);
      if (!recipe.is_final) columns_.back().field.type = present->second;
    }
  }

  /// Returns what the largest column took.
  std::size_t write(SegmentWriter writer) {
    put_in_order();
    std::mutex mutex;
    std::map<std::size_t, EncodedColumn> waiting;
    std::size_t written = 0;
    std::size_t column_bytes_max = 0;
    const auto write_column = [&](std::size_t column, std::size_t /*worker*/) {
      auto [encoded, bytes] = encode(columns_[column]);
      const std::scoped_lock lock(mutex);
      column_bytes_max = std::max(column_bytes_max, bytes);
      waiting.emplace(column, std::move(encoded));
      while (const auto next = waiting.extract(written)) {
        writer.add(next.mapped());
        ++written;
      }
    };
    if (rows_ * columns_.size() >= kParallelCellsMin) {
      recipe_.pool.run(columns_.size(), write_column);
    } else {
      for (std::size_t column = 0; column < columns_.size(); ++column) write_column(column, 0);
    }
    writer.finish();
    return column_bytes_max;
  }

 private:
  std::unique_ptr<ColumnBuffer> load_all(const Field& field) const {
    recipe_.cancellation.check();
    std::unique_ptr<ColumnBuffer> buffer = make_column_buffer(field, rows_);
    for (const PieceInput& input : recipe_.inputs)
      buffer->append(read_or_null(input, field, Rows::range(0, input.rows)));
    return buffer;
  }

  std::unique_ptr<ColumnBuffer> load_some(const Field& field,
                                          std::span<const std::uint32_t> ascending) const {
    if (ascending.size() == rows_) return load_all(field);
    recipe_.cancellation.check();
    std::unique_ptr<ColumnBuffer> buffer = make_column_buffer(field, ascending.size());
    RowNumbers own;
    std::size_t first = 0;
    for (const PieceInput& input : recipe_.inputs) {
      own.clear();
      for (; !ascending.empty() && ascending[0] < first + input.rows;
           ascending = ascending.subspan(1)) {
        own.push_back(static_cast<std::uint32_t>(ascending[0] - first));
      }
      if (!own.empty()) buffer->append(read_or_null(input, field, Rows::list(own)));
      first += input.rows;
    }
    return buffer;
  }

  void put_in_order() {
    std::vector<KeyedItem> items(rows_);
    for (std::uint32_t row = 0; row < rows_; ++row) items[row].number = row;
    load_all(columns_[0].field)->set_keys(items);
    sort_items(items);
    break_ties(items);

    order_.reserve(rows_);
    for (const KeyedItem& item : items) {
      if (!recipe_.spec.rollup || item.tie_break == kNewKey) order_.push_back(item.number);
    }
    if (order_.size() < rows_) groups_ = group_rows(items);
  }

  /// Each dimension is read only for the rows that tie on all before it.
  void break_ties(std::span<KeyedItem> items) const {
    std::vector<Tie> ties;
    find_ties(items, 1, ties);
    if (ties.empty()) return;
    RowNumbers tied(rows_);
    std::ranges::iota(tied, 0);
    RowNumbers places(rows_);  // For each row that is tied, where it is in `tied`.
    for (std::size_t key = 1; key < columns_.size() && !columns_[key].is_metric() && !ties.empty();
         ++key) {
      keep_tied(ties, tied, places);
      const std::unique_ptr<ColumnBuffer> values = load_some(columns_[key].field, tied);
      values->seal();
      for (const Tie tie : std::exchange(ties, {})) {
        for (KeyedItem& item : tie.items) item.number = places[item.number];
        values->set_keys(tie.items);
        sort_items(tie.items);
        for (KeyedItem& item : tie.items) item.number = tied[item.number];
        find_ties(tie.items, key + 1, ties);
      }
    }
    for (const Tie tie : ties) mark_as_equal(tie.items);
  }

  static void keep_tied(std::span<const Tie> ties, RowNumbers& tied, RowNumbers& places) {
    constexpr std::uint32_t kStillTied = ~std::uint32_t{0};
    for (const Tie tie : ties) {
      for (const KeyedItem& item : tie.items) places[item.number] = kStillTied;
    }
    std::erase_if(tied, [&](std::uint32_t row) { return places[row] != kStillTied; });
    for (std::uint32_t place = 0; place < tied.size(); ++place) places[tied[place]] = place;
  }

  std::pair<EncodedColumn, std::size_t> encode(const StoredColumn& column) const {
    std::unique_ptr<ColumnBuffer> values = load_all(column.field);
    const std::size_t bytes = values->memory_bytes() * order_.size() / rows_;
    values->seal();
    if (column.is_metric() && order_.size() < rows_) values = combine(column, *values, groups_);
    const bool indexed = recipe_.is_final || order_.size() >= kIndexedRowsMin;
    return {values->encode(order_, {.index = indexed && column.indexed, .paths = true}), bytes};
  }

  const PieceRecipe& recipe_;
  std::vector<StoredColumn> columns_;
  std::size_t rows_ = 0;
  RowNumbers order_;  // With rollup, of one row for each group.
  RowGroups groups_;
};

}  // namespace

PieceInput PieceInput::of(const Piece& piece) {
  const Segment& segment = piece.segment();
  return {.rows = segment.row_count(),
          .fields = segment.fields(),
          .read = [&segment](std::string_view name, Rows rows) -> std::optional<Vector> {
            const Column* column = segment.find_column(name);
            if (column == nullptr) return std::nullopt;
            return column->read(rows);
          }};
}

std::vector<std::vector<std::size_t>> group_by_types(std::span<const PieceInput> inputs) {
  std::vector<std::vector<std::size_t>> groups;
  std::vector<Types> types;
  for (std::size_t place = 0; place < inputs.size(); ++place) {
    const std::span<const Field> fields = inputs[place].fields;
    const auto agrees = [&](const Types& known) {
      return std::ranges::all_of(fields, [&](const Field& field) {
        const auto found = known.find(field.name);
        return found == known.end() || found->second == field.type;
      });
    };
    const std::size_t group = std::ranges::find_if(types, agrees) - types.begin();
    if (group == groups.size()) {
      groups.emplace_back();
      types.emplace_back();
    }
    groups[group].push_back(place);
    for (const Field& field : fields) types[group].emplace(field.name, field.type);
  }
  return groups;
}

bool is_finished(const Piece& piece, const SinkSpec& spec) {
  return piece.rows() >= kIndexedRowsMin && has_types_of(piece.segment(), spec);
}

SharedPiece make_piece(const PieceRecipe& recipe) {
  std::string bytes;
  const std::size_t column_bytes =
      PieceWriter(recipe).write(SegmentWriter([&](std::string_view more) { bytes.append(more); }));
  bytes.shrink_to_fit();
  const std::size_t size = bytes.size();
  return std::make_shared<const Piece>(open_segment_bytes(std::move(bytes), "live rows"), size,
                                       column_bytes, recipe.memory);
}

SharedPiece write_piece(const PieceRecipe& recipe, const std::string& path) {
  File file = File::create(path);
  const std::size_t column_bytes =
      PieceWriter(recipe).write(SegmentWriter([&](std::string_view more) { file.write(more); }));
  return std::make_shared<const Piece>(open_segment(path), 0, column_bytes, recipe.memory);
}

}  // namespace ogham
