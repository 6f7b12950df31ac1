#include "vector/text_search.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include <hwy/highway.h>

namespace ogham {

// Sixteen bytes at a time suit short strings, and every processor has those: no dispatch is needed.
std::size_t find_text(std::string_view text, std::string_view needle) {
  namespace hn = hwy::HWY_NAMESPACE;
  constexpr std::size_t kLanes = 16;
  if (needle.empty() || text.size() + 1 < needle.size() + kLanes) return text.find(needle);

  const hn::Full128<std::uint8_t> tag;
  const auto holds = [&](std::size_t at, char byte) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(&text[at]));
    return hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(byte)));
  };
  const std::size_t starts = text.size() - needle.size() + 1;
  for (std::size_t next = 0; next < starts; next += kLanes) {
    const std::size_t at = std::min(next, starts - kLanes);
    const auto ends_match =
        hn::And(holds(at, needle.front()), holds(at + needle.size() - 1, needle.back()));
    for (std::uint64_t left = hn::BitsFromMask(tag, ends_match); left != 0; left &= left - 1) {
      const std::size_t start = at + static_cast<std::size_t>(std::countr_zero(left));
      if (text.substr(start).starts_with(needle)) return start;
    }
  }
  return std::string_view::npos;
}

}  // namespace ogham
