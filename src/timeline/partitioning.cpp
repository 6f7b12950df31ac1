#include "timeline/partitioning.h"

#include <array>
#include <bit>
#include <cmath>

#include "base/hash.h"
#include "vector/order.h"

namespace ogham {
namespace {

static_assert(std::endian::native == std::endian::little, "stored hashes are of these bytes");

constexpr std::int64_t kNanBits = 0x7FF8'0000'0000'0000;

std::uint64_t hash_pair(std::uint64_t first, std::uint64_t second) {
  const auto bytes = std::bit_cast<std::array<char, 16>>(std::array{first, second});
  return hash_bytes({bytes.data(), bytes.size()});
}

}  // namespace

int compare_key_values(const Value& a, const Value& b) {
  if (is_null(a) || is_null(b)) return static_cast<int>(is_null(b)) - static_cast<int>(is_null(a));
  if (const auto* text = std::get_if<std::string>(&a)) {
    return compare_values(*text, std::get<std::string>(b));
  }
  if (const auto* number = std::get_if<double>(&a)) {
    return compare_values(*number, std::get<double>(b));
  }
  return compare_values(std::get<std::int64_t>(a), std::get<std::int64_t>(b));
}

int compare_keys(const PartitionKey& a, const PartitionKey& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (const int order = compare_key_values(a[i], b[i]); order != 0) return order;
  }
  return 0;
}

DimensionHash::DimensionHash(std::string_view name) : name_hash_(hash_bytes(name)) {}

std::uint64_t DimensionHash::term(std::int64_t value) const {
  return hash_pair(name_hash_, static_cast<std::uint64_t>(value));
}

// Values that compare equal must hash alike: every NaN, and both zeros.
std::uint64_t DimensionHash::term(double value) const {
  return term(std::isnan(value) ? kNanBits : std::bit_cast<std::int64_t>(value == 0 ? 0.0 : value));
}

std::uint64_t DimensionHash::term(std::string_view value) const {
  return hash_pair(name_hash_, hash_bytes(value));
}

std::uint64_t DimensionHash::term_of_value(const Value& value) const {
  if (const auto* text = std::get_if<std::string>(&value)) return term(*text);
  if (const auto* number = std::get_if<double>(&value)) return term(*number);
  return is_null(value) ? 0 : term(std::get<std::int64_t>(value));
}

std::uint64_t DimensionHash::join(std::span<const std::uint64_t> terms) {
  std::uint64_t joined = terms.front();
  for (const std::uint64_t next : terms.subspan(1)) joined = hash_pair(joined, next);
  return joined;
}

}  // namespace ogham
