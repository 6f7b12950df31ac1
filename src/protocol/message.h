#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/wire.h"

namespace ogham {

/// Starts every message. A message is its fields in order, so raise this whenever a struct that
/// travels changes, those of plans and batches included.
constexpr std::uint32_t kProtocolVersion = 2;

template <typename T>
std::string encode_message(const T& value) {
  WireWriter writer;
  writer.write(kProtocolVersion);
  writer.write(value);
  return writer.take();
}

/// Throws kUnsupported for another version, and kCorrupt for damage.
template <typename T>
T decode_message(std::string_view bytes) {
  WireReader reader(bytes);
  if (const auto version = reader.read<std::uint32_t>(); version != kProtocolVersion) {
    fail(ErrorKind::kUnsupported,
         "Another role speaks protocol version {}, and this one {}. Run one release everywhere.",
         version, kProtocolVersion);
  }
  T value = reader.read<T>();
  reader.expect_end();
  return value;
}

}  // namespace ogham
