#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/number_text.h"
#include "base/text_cursor.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"
#include "expr/functions/utf8.h"
#include "vector/order.h"

// Druid's other orders of text. Each turns text into bytes that sort in that order, so that sorts
// and comparisons need know only one.

namespace ogham {
namespace {

using Text = std::string_view;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;

void append_word(std::uint64_t word, std::string& key) {
  for (int shift = 56; shift >= 0; shift -= 8) key += static_cast<char>(word >> shift);
}

Text without_leading_zeros(Text digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

void append_integer(Text digits, std::string& key) {
  append_word(without_leading_zeros(digits).size(), key);
  key += without_leading_zeros(digits);
}

/// Removes and returns the digits at the start of `text`, or else what comes before the first.
Text take_run(Text& text) {
  const bool digits = is_digit(text.front());
  const Text run(text.begin(),
                 std::ranges::find_if(text, [digits](char c) { return is_digit(c) != digits; }));
  text.remove_prefix(run.size());
  return run;
}

std::string numeric_key(Text text) {
  const std::optional<double> number = parse_double(text);
  if (!number || !std::isfinite(*number)) return "\1" + std::string(text);
  std::string key = "\2";
  append_word(ordered_bits(*number), key);
  // Large integers differ by less than a double can tell.
  const std::optional<std::int64_t> whole = parse_long(text);
  const auto rest =
      whole ? static_cast<std::int64_t>(*whole - static_cast<__int128_t>(*number)) : 0;
  append_word(static_cast<std::uint64_t>(rest) ^ kSignBit, key);
  return key;
}

std::string alphanumeric_key(Text text) {
  std::string key;
  while (!text.empty()) {
    const Text run = take_run(text);
    if (is_digit(run.front())) {
      key += '\1';
      append_integer(run, key);
      append_word(run.size(), key);
    } else {
      key += '\2' + to_lower_case(run) + '\0';
    }
  }
  return key;
}

std::string length_key(Text text) {
  std::string key;
  append_word(static_cast<std::uint64_t>(utf16_length(text)), key);
  return key.append(text);
}

// The ranks of a version's parts, as Maven has them.
constexpr char kRelease = 'f';
constexpr char kOtherWord = 'h';
constexpr char kNumber = 'i';

char rank_of_word(Text word) {
  constexpr auto kWords = std::to_array<std::pair<Text, char>>({
      {"alpha", 'a'},
      {"a", 'a'},
      {"beta", 'b'},
      {"b", 'b'},
      {"milestone", 'c'},
      {"m", 'c'},
      {"rc", 'd'},
      {"cr", 'd'},
      {"snapshot", 'e'},
      {"ga", kRelease},
      {"final", kRelease},
      {"release", kRelease},
      {"sp", 'g'},
  });
  const auto* found = std::ranges::find(kWords, word, &std::pair<Text, char>::first);
  return found == kWords.end() ? kOtherWord : found->second;
}

std::string version_key(Text text) {
  std::string key;
  std::string zeros;  // Count only if a number follows: 1.0.0 is 1.
  while (!text.empty()) {
    const Text run = take_run(text);
    if (is_digit(run.front())) {
      append_integer(run, zeros += kNumber);
      if (!without_leading_zeros(run).empty()) key += std::exchange(zeros, {});
      continue;
    }
    std::string word = to_lower_case(run);
    std::erase_if(word, [](char c) { return c == '.' || c == '-'; });
    if (word.empty()) continue;
    zeros.clear();
    const char rank = rank_of_word(word);
    if (rank != kRelease) key += rank;
    if (rank == kOtherWord) key += word + '\0';
  }
  return key + kRelease;
}

}  // namespace

void add_sort_key_functions(FunctionRegistry& registry) {
  const auto add = [&registry](Text name, std::string (*key)(Text), Text doc) {
    registry.add({.name = name, .doc = doc, .parameters = {{"text"}}, .overloads = {per_row(key)}});
  };
  add("numeric_order", numeric_key, "Sorts text as numbers, after the text that is none.");
  add("alphanumeric_order", alphanumeric_key, "Sorts runs of digits as numbers, and ignores case.");
  add("strlen_order", length_key, "Sorts text by its length first.");
  add("version_order", version_key, "Sorts text as Maven sorts versions.");
}

}  // namespace ogham
