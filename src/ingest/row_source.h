#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/worker_pool.h"
#include "formats/record_reader.h"
#include "ingest/task_progress.h"
#include "ingest/task_spec.h"
#include "vector/batch.h"

namespace ogham {

/// A stretch of the input, as rows.
struct SourceRows {
  /// Dimensions first seen here. They follow all earlier columns.
  std::vector<std::string> discovered;
  std::vector<Batch> batches;  // The time, the spec's columns, and then those discovered.
  RowCounts counts;
  std::vector<RowProblem> problems;
};

/// Reads files as batches of typed rows, in parallel. `spec` must outlive it.
class RowSource {
 public:
  RowSource(std::vector<InputFile> files, InputFormat format, const RowSpec& spec);

  /// The next rows, which take about `bytes_max` of memory at most; nothing at the end.
  std::optional<SourceRows> next(WorkerPool& pool, std::size_t bytes_max);

 private:
  struct Converted;

  Converted convert(RecordBlock& block) const;
  void add_discovered(Converted& block, SourceRows& rows);

  const RowSpec* spec_;
  RecordReader reader_;
  std::map<std::string, std::size_t> discovered_;  // To their places in a batch.
};

}  // namespace ogham
