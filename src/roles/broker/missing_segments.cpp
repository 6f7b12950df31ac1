#include "roles/broker/missing_segments.h"

#include <iterator>
#include <ranges>

#include <boost/locale/encoding_utf.hpp>
#include <fmt/ranges.h>

#include "base/error.h"

namespace ogham {
namespace {

constexpr std::size_t kNamesInErrorsMax = 10;

// Common HTTP clients refuse a header of more than 64 KiB.
constexpr std::size_t kHeaderBytesMax = 60 * 1024;

std::string describe(const std::set<SegmentId>& ids) {
  const auto names =
      ids | std::views::take(kNamesInErrorsMax) | std::views::transform(&SegmentId::to_string);
  std::string text =
      fmt::format("segment{} {}", ids.size() == 1 ? "" : "s", fmt::join(names, ", "));
  if (ids.size() <= kNamesInErrorsMax) return text;
  return fmt::format("{} and {} more", text, ids.size() - kNamesInErrorsMax);
}

/// A JSON string in ASCII, since clients differ on what other bytes in a header mean.
std::string quoted(const SegmentId& id) {
  std::string text = "\"";
  for (const char16_t unit : boost::locale::conv::utf_to_utf<char16_t>(id.to_string())) {
    if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
      fmt::format_to(std::back_inserter(text), "\\u{:04x}", static_cast<unsigned>(unit));
    } else {
      text += static_cast<char>(unit);
    }
  }
  return text + '"';
}

}  // namespace

void MissingSegments::add(const std::set<SegmentId>& ids, std::string_view reason) {
  if (!allowed_) {
    fail(ErrorKind::kUnavailable, "The query needs {}, which no server can answer for. {}",
         describe(ids), reason);
  }
  ids_.insert_range(ids);
}

std::string MissingSegments::close() {
  allowed_ = false;
  if (ids_.empty()) return {};
  std::string header = fmt::format(R"({{"missingSegments":[{}]}})",
                                   fmt::join(ids_ | std::views::transform(quoted), ","));
  if (header.size() > kHeaderBytesMax) {
    fail(ErrorKind::kUnavailable,
         "The query needs {}, which no server can answer for. They are too many for the reply to "
         "name, so allowPartialResults does not apply. Narrow the query's time range.",
         describe(ids_));
  }
  return header;
}

}  // namespace ogham
