#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "ingest/infer/format.h"
#include "ingest/infer/schema.h"

namespace ogham {

struct InputHints {
  FormatHints format;
  SchemaHints schema;
};

struct InferredInput {
  InputFormat format;
  std::string compression;
  InferredSchema schema;
  std::uint64_t rows = 0;
};

using OnRows = std::function<void(std::uint64_t rows_so_far)>;

/// The format and the schema of files, from all of their records. Each is opened several times.
/// Throws kInvalidInput, naming the flag of `ogham ingest` that settles it, if they are in doubt.
InferredInput infer_input(const std::vector<InputFile>& files, const InputHints& hints,
                          WorkerPool& pool, const OnRows& on_progress);

/// Such as "TSV with a header, fields separated by tabs".
std::string describe_format(const InputFormat& format);

/// Fewer bytes only if the stream has no more.
std::string read_start(ByteStream& stream, std::size_t bytes);

}  // namespace ogham
