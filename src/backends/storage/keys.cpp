#include "backends/storage/keys.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/time_text.h"

namespace ogham {
namespace {

constexpr std::size_t kPartBytesMax = 200;  // File systems allow 255.

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '-' || c == '.';
}

std::string time_part(Millis time) {
  std::string text = format_iso_time(time);
  std::erase(text, ':');
  return text;
}

}  // namespace

std::string path_part(std::string_view name) {
  if (name.empty()) return "%";
  std::string part;
  for (const char c : name) {
    if (is_plain(c) && (c != '.' || !part.empty())) {
      part += c;
    } else {
      part += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  if (part.size() <= kPartBytesMax) return part;
  return fmt::format("{}~{:016x}", part.substr(0, kPartBytesMax), hash_bytes(name));
}

std::string segment_key(const SegmentId& id, std::string_view attempt) {
  return fmt::format("segments/{}/{}_{}/{}/{}/{}.ogham", path_part(id.datasource),
                     time_part(id.interval.start), time_part(id.interval.end),
                     time_part(id.version), id.partition, path_part(attempt));
}

std::string streamed_key_stem(std::string_view datasource, Interval rows, std::int64_t sequence,
                              std::uint32_t slot, std::uint64_t hash) {
  return fmt::format("segments/{}/{}_{}/sequence-{}/{}/{:016x}-", path_part(datasource),
                     time_part(rows.start), time_part(rows.end), sequence, slot, hash);
}

std::string streamed_key(std::string_view stem, std::string_view attempt) {
  return fmt::format("{}{}.ogham", stem, path_part(attempt));
}

std::string upload_key(std::string_view upload_id) {
  return fmt::format("{}/{}", kUploadsFolder, path_part(upload_id));
}

}  // namespace ogham
