#include "cli/terminal.h"

#include <algorithm>

#include <fmt/format.h>
#include <utf8proc.h>

#include "formats/excerpt.h"

namespace ogham {

std::string printable(std::string_view text) {
  return excerpt(text, std::string::npos);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
    const utf8proc_ssize_t size = utf8proc_iterate(bytes, std::ssize(text), &character);
    width += size > 0 ? utf8proc_charwidth(character) : 1;
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return width;
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

}  // namespace ogham
