#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/worker_pool.h"
#include "formats/byte_stream.h"
#include "formats/input_format.h"
#include "formats/record_block.h"

namespace ogham {

struct InputFile {
  std::string name;  // For messages.
  /// Called when the file's turn comes. Its bytes may be compressed.
  std::function<std::unique_ptr<ByteStream>()> open;
};

/// What one call of RecordReader::read came across.
struct ReadSummary {
  std::size_t blocks = 0;  // 0 once everything has been read.
  std::uint64_t bytes = 0;
  std::uint64_t rejected = 0;
  std::uint64_t blank = 0;
  std::vector<RowProblem> problems;  // In the order of the input.
};

/// Cuts files into blocks of whole records, and parses those in parallel.
class RecordReader {
 public:
  /// Small enough for a block and its cells to stay in a core's cache.
  static constexpr std::size_t kBlockBytes = 256 * 1024;

  /// Takes block number `index` of this call, on any thread, and may reject or flag its rows.
  /// Returns false to ask that no further blocks be started.
  using Visit = std::function<bool(std::size_t index, RecordBlock& block)>;

  RecordReader(std::vector<InputFile> files, InputFormat format, FieldFilter wanted,
               std::size_t block_bytes = kBlockBytes);
  ~RecordReader();

  /// Visits the next blocks, at most `blocks_max`. Throws kInvalidInput, naming the file and the
  /// line, if a file cannot be read to its end.
  ReadSummary read(WorkerPool& pool, std::size_t blocks_max, const Visit& visit);

 private:
  class Cutter;
  struct Piece;
  struct Outcome;

  void add_to_summary(Outcome& outcome, ReadSummary& summary);

  std::vector<InputFile> files_;
  std::unique_ptr<Cutter> cutter_;
  std::uint64_t next_line_ = 1;
};

}  // namespace ogham
