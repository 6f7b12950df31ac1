#include "formats/record_reader.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "formats/columnar.h"
#include "formats/encoding.h"

namespace ogham {

/// Whole records of one file, not yet parsed.
struct RecordReader::Piece {
  std::size_t file = 0;
  std::optional<RecordParser::Preamble> preamble;  // Set for the first piece of its file.
  std::shared_ptr<const RecordParser> parser;
  std::shared_ptr<StringHeap> heap;  // Holds the text.
  std::string_view text;
  bool too_long = false;
  ColumnarReader::Slice slice;  // In place of text.

  RecordBlock parse() const {
    RecordBlock block{.heap = heap};
    if (too_long) {
      block.fatal = {
          .cause = fmt::format(
              "the record that starts here is longer than {} (limits.record_size); look for "
              "a quotation mark or a bracket that is never closed",
              format_bytes(limits().record_bytes))};
      return block;
    }
    if (slice) slice(block);
    if (parser) parser->parse(text, block);
    if (block.fatal) return block;
    for (CellColumn& column : block.columns) column.cells.resize(block.rows.size());
    return block;
  }
};

/// What is left of a piece once it has been visited. Only in order can its lines be numbered.
struct RecordReader::Outcome {
  std::size_t file = 0;
  std::optional<RecordParser::Preamble> preamble;
  std::size_t bytes = 0;
  std::size_t lines = 0;
  std::size_t rejected = 0;
  std::size_t blank = 0;
  std::vector<RowProblem> problems;
  std::optional<RowProblem> fatal;
};

/// The part of reading that cannot be done in parallel.
class RecordReader::Cutter {
 public:
  Cutter(std::span<const InputFile> files, InputFormat format, FieldFilter wanted,
         std::size_t block_bytes)
      : files_(files),
        format_(std::move(format)),
        wanted_(std::move(wanted)),
        block_bytes_(block_bytes) {}

  std::optional<Piece> next() {
    if (const auto* columnar = std::get_if<ColumnarFormat>(&format_)) return next_slice(*columnar);
    const bool starts_file = !stream_;
    if (starts_file && next_file_ == files_.size()) return std::nullopt;
    Piece piece;
    if (starts_file) piece.preamble = start_file();
    if (text_.size() < block_bytes_) read_more();

    std::size_t length = whole_records();
    while (length == 0 && !at_end_ && text_.size() <= limits().record_bytes) {
      read_more();
      length = whole_records();
    }
    piece.file = next_file_ - 1;
    piece.parser = parser_;
    piece.heap = std::move(heap_);
    piece.text = text_.substr(0, length);
    piece.too_long = length == 0 && !at_end_;

    unfinished_ = text_.substr(length);
    text_ = {};
    if (at_end_ || piece.too_long) stream_.reset();
    return piece;
  }

 private:
  std::optional<Piece> next_slice(const ColumnarFormat& format) {
    Piece piece;
    if (!columnar_) {
      if (next_file_ == files_.size()) return std::nullopt;
      const InputFile& file = files_[next_file_++];
      std::unique_ptr<ByteStream> stream = file.open();
      piece.preamble = {.bytes = stream->file() == nullptr ? 0 : stream->file()->size()};
      const bool is_empty = stream->file() != nullptr && piece.preamble->bytes == 0;
      if (!is_empty) columnar_ = open_columnar(std::move(stream), file.name, format, wanted_);
    }
    piece.file = next_file_ - 1;
    piece.heap = std::make_shared<StringHeap>();
    if (columnar_) piece.slice = columnar_->next();
    if (!piece.slice) columnar_.reset();
    return piece;
  }

  RecordParser::Preamble start_file() {
    const InputFile& file = files_[next_file_++];
    stream_ = decode(decompress(file.open(), file.name), encoding_of(format_), file.name);
    parser_ =
        std::visit([this](const auto& format) { return make_parser(format, wanted_); }, format_);
    unfinished_.clear();
    at_end_ = false;
    read_more();
    if (text_.starts_with(kByteOrderMark)) text_.remove_prefix(kByteOrderMark.size());

    while (true) {
      if (const std::optional<RecordParser::Preamble> preamble = read_preamble(file.name)) {
        text_.remove_prefix(preamble->bytes);
        return *preamble;
      }
      read_more();
    }
  }

  std::optional<RecordParser::Preamble> read_preamble(std::string_view file) {
    try {
      if (text_.size() > limits().record_bytes)
        fail(ErrorKind::kInvalidInput, "its header is longer than limits.record_size");
      if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
        fail(ErrorKind::kInvalidInput, "{}", kNotUtf8);
      }
      return parser_->start(text_, at_end_);
    } catch (const Error& error) {
      fail(error.kind(), "Cannot read {}: {}.", file, error.what());
    }
  }

  std::size_t whole_records() const {
    return at_end_ ? text_.size() : parser_->whole_records(text_);
  }

  /// Moves the text so far to a new buffer, and adds at least as much again.
  void read_more() {
    if (at_end_) return;
    const std::string_view kept = heap_ ? text_ : unfinished_;
    // Doubling stops where the longest record would end.
    const std::size_t room = std::max(limits().record_bytes, kept.size()) - kept.size() + 1;
    const std::size_t wanted = std::min(std::max(block_bytes_, kept.size()), room);
    auto heap = std::make_shared<StringHeap>();
    char* buffer = heap->allocate(kept.size() + wanted + RecordParser::kPaddingBytes);
    kept.copy(buffer, kept.size());
    const std::size_t count = stream_->read(buffer + kept.size(), wanted);
    std::fill_n(buffer + kept.size() + count, RecordParser::kPaddingBytes, '\0');
    at_end_ = count < wanted;
    text_ = {buffer, kept.size() + count};
    heap_ = std::move(heap);
  }

  std::span<const InputFile> files_;
  InputFormat format_;
  FieldFilter wanted_;
  std::size_t block_bytes_;
  std::size_t next_file_ = 0;

  std::unique_ptr<ColumnarReader> columnar_;
  std::unique_ptr<ByteStream> stream_;
  std::shared_ptr<RecordParser> parser_;
  bool at_end_ = false;
  std::string unfinished_;  // What followed the last piece.
  std::shared_ptr<StringHeap> heap_;
  std::string_view text_;  // Of the piece being cut, in `heap_`.
};

RecordReader::RecordReader(std::vector<InputFile> files, InputFormat format, FieldFilter wanted,
                           std::size_t block_bytes)
    : files_(std::move(files)),
      cutter_(std::make_unique<Cutter>(files_, std::move(format), std::move(wanted), block_bytes)) {
}

RecordReader::~RecordReader() = default;

ReadSummary RecordReader::read(WorkerPool& pool, std::size_t blocks_max, const Visit& visit) {
  ReadSummary summary;
  std::vector<Outcome> outcomes(blocks_max);
  std::mutex cutting;
  std::atomic<bool> stopped = false;

  // Each thread cuts the piece that it then parses, so reading overlaps with parsing.
  pool.run(blocks_max, [&](std::size_t, std::size_t) {
    std::unique_lock lock(cutting);
    if (stopped) return;
    std::optional<Piece> piece;
    try {
      piece = cutter_->next();
    } catch (...) {
      stopped = true;
      throw;
    }
    if (!piece) return;
    const std::size_t index = summary.blocks++;
    lock.unlock();

    RecordBlock block = piece->parse();
    if (block.fatal || !visit(index, block)) stopped = true;
    outcomes[index] = {.file = piece->file,
                       .preamble = piece->preamble,
                       .bytes = piece->text.size(),
                       .lines = block.lines,
                       .rejected = block.rejected,
                       .blank = block.blank,
                       .problems = std::move(block.problems),
                       .fatal = std::move(block.fatal)};
  });

  for (Outcome& outcome : std::span(outcomes).first(summary.blocks))
    add_to_summary(outcome, summary);
  return summary;
}

void RecordReader::add_to_summary(Outcome& outcome, ReadSummary& summary) {
  if (outcome.preamble) {
    next_line_ = 1 + outcome.preamble->lines;
    summary.bytes += outcome.preamble->bytes;
  }
  const auto locate = [&](RowProblem problem) {
    problem.file = files_[outcome.file].name;
    problem.line += next_line_;
    return problem;
  };
  if (outcome.fatal) fail(ErrorKind::kInvalidInput, "{}.", locate(*outcome.fatal).describe());

  std::ranges::stable_sort(outcome.problems, {}, &RowProblem::line);
  for (RowProblem& problem : outcome.problems)
    summary.problems.push_back(locate(std::move(problem)));
  summary.bytes += outcome.bytes;
  summary.rejected += outcome.rejected;
  summary.blank += outcome.blank;
  next_line_ += outcome.lines;
}

}  // namespace ogham
