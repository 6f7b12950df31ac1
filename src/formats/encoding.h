#pragma once

#include <memory>
#include <string>

#include "formats/byte_stream.h"

namespace ogham {

/// Throws kUnsupported unless iconv knows an encoding of this name.
void check_encoding(const std::string& encoding);

/// `text` as UTF-8, which it is already if `encoding` is empty. Bytes that are no character in the
/// encoding throw kInvalidInput. `name` is for messages.
std::unique_ptr<ByteStream> decode(std::unique_ptr<ByteStream> text, const std::string& encoding,
                                   std::string name);

}  // namespace ogham
