#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.h"

namespace ogham {

/// Bytes that are read once, from the start, by one thread at a time.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  /// Falls short of `capacity` only at the end.
  virtual std::size_t read(char* buffer, std::size_t capacity) = 0;

  /// "gzip" or "zstd" if these bytes are being decompressed, and otherwise empty.
  virtual std::string_view compression() const { return {}; }

  /// The file that holds just these bytes, if there is one, for reading them in any order.
  virtual const File* file() const { return nullptr; }
};

std::unique_ptr<ByteStream> stream_file(File file);
std::unique_ptr<ByteStream> stream_text(std::string text);

/// What `stored` holds, decompressed if it starts as gzip or zstd does. Damaged or truncated data
/// throws kInvalidInput, and a well-known kind of file that is not text kUnsupported. `name` is for
/// messages.
std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stored, std::string name);

}  // namespace ogham
