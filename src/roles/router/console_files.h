#pragma once

#include <span>
#include <string_view>

namespace ogham {

struct ConsoleFile {
  std::string_view name;
  std::string_view media_type;
  std::span<const unsigned char> gzipped;
};

/// What the build made of console/. It also writes this function: see console/tools/embed.ts.
std::span<const ConsoleFile> console_files();

}  // namespace ogham
