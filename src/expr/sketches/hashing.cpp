#include "expr/sketches/hashing.h"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>
#include <utility>

#include <boost/locale/encoding_utf.hpp>

#include "expr/conversion.h"
#include "expr/functions/per_row.h"
#include "expr/sketches/settings.h"
#include "expr/sketches/theta.h"
#include "vector/order.h"

namespace ogham {
namespace {

constexpr std::string_view kSketchHash = "sketch_hash";  // value, Hashing

using Hash = std::int64_t (*)(std::string_view bytes);

Hashing hashing_of(const Expr& call) {
  return static_cast<Hashing>(*setting<std::int64_t>(call, 1));
}

Hash hash_for(Hashing hashing) {
  return hashing == Hashing::kTheta ? Theta::hash_of : Hll::coupon_of;
}

template <typename Number>
std::int64_t hash_number(Hash hash, Number number) {
  return hash(std::string_view(std::bit_cast<std::array<char, sizeof number>>(number)));
}

void to_utf16le(std::string_view text, std::string& bytes) {
  const auto put = [&bytes](std::size_t place, unsigned unit) {
    bytes[2 * place] = static_cast<char>(unit);
    bytes[(2 * place) + 1] = static_cast<char>(unit >> 8);
  };
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
    bytes.resize(2 * text.size());
    for (std::size_t i = 0; i < text.size(); ++i) put(i, text[i]);
    return;
  }
  const auto units = boost::locale::conv::utf_to_utf<char16_t>(std::string(text));
  bytes.resize(2 * units.size());
  for (std::size_t i = 0; i < units.size(); ++i) put(i, units[i]);
}

auto prepare_for_longs(const Expr& call) {
  return
      [hash = hash_for(hashing_of(call))](std::int64_t value) { return hash_number(hash, value); };
}

auto prepare_for_doubles(const Expr& call) {
  return [hash = hash_for(hashing_of(call))](double value) {
    return hash_number(hash, canonical(value));
  };
}

auto prepare_for_strings(const Expr& call) {
  const Hashing hashing = hashing_of(call);
  const bool is_utf16 = call.args[0].type == kStringType &&
                        (hashing == Hashing::kHllUtf16 || hashing == Hashing::kHyperUnique);
  return [=, hash = hash_for(hashing),
          units = std::string()](std::string_view value) mutable -> std::optional<std::int64_t> {
    if (value.empty() && hashing != Hashing::kHyperUnique) return std::nullopt;
    if (!is_utf16) return hash(value);
    to_utf16le(value, units);
    return hash(units);
  };
}

}  // namespace

Expr make_sketch_hash(Expr value, Hashing hashing) {
  return fold(make_call(kSketchHash, kLongType,
                        arguments(std::move(value), make_long(std::to_underlying(hashing)))));
}

void add_sketch_hash_function(FunctionRegistry& registry) {
  registry.add({.name = kSketchHash,
                .overloads = {prepared(prepare_for_longs), prepared(prepare_for_doubles),
                              prepared(prepare_for_strings)}});
}

}  // namespace ogham
