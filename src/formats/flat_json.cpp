#include "formats/flat_json.h"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "base/number_text.h"
#include "formats/byte_search.h"
#include "formats/input_format.h"
#include "vector/short_text.h"

namespace ogham {
namespace {

static_assert(RecordParser::kPaddingBytes >= 2 * kBytesSearchedAtOnce);

constexpr std::size_t kDigitsInWord = 8;

/// For 1 to kDigitsInWord digits. Each step joins neighbouring groups of them.
std::int64_t value_of_digits(const char* digits, std::size_t count) {
  std::uint64_t word = 0;
  std::memcpy(&word, digits, sizeof word);
  word <<= 8 * (kDigitsInWord - count);
  word = ((word & 0x0F0F0F0F0F0F0F0F) * ((10 << 8) + 1)) >> 8;
  word = ((word & 0x00FF00FF00FF00FF) * ((100 << 16) + 1)) >> 16;
  word = ((word & 0x0000FFFF0000FFFF) * ((std::uint64_t{10'000} << 32) + 1)) >> 32;
  return static_cast<std::int64_t>(word);
}

/// A place in a record. It may look at the padding, but takes nothing from there.
class Cursor {
 public:
  explicit Cursor(std::string_view record) : at_(record.data()), end_(at_ + record.size()) {}

  bool at_end() {
    skip_spaces();
    return at_ == end_;
  }

  /// With any spaces before it.
  bool take_mark(char mark) {
    if (take(mark)) [[likely]] {
      return true;
    }
    skip_spaces();
    return take(mark);
  }

  /// The rest of a string, if it is `text`.
  bool take_string(std::string_view text) {
    if (text.size() >= rest().size() || at_[text.size()] != '"' ||
        !same_text(text, {at_, text.size()})) {
      return false;
    }
    at_ += text.size() + 1;
    return true;
  }

  /// The rest of a string.
  std::optional<std::string_view> take_string() {
    const char* start = at_;
    skip_until([](ManyBytes& b) { b = (b == '"') | (b == '\\') | (b < ' '); });
    if (at_ < end_ && *at_ != '"') [[unlikely]] {
      skip_until([](ManyBytes& b) { b = (b == '"') | (b == '\\') | ((b >= 0) & (b < ' ')); });
      if (!is_valid_utf8({start, at_})) return std::nullopt;
    }
    const std::string_view text(start, at_);
    return take('"') ? std::optional(text) : std::nullopt;
  }

  bool take_value(Cell& value) {
    skip_spaces();
    if (take('"')) {
      const std::optional<std::string_view> text = take_string();
      if (text) value = Cell::of_text(*text);
      return text.has_value();
    }
    if (*at_ <= '9') return take_number(value);
    value = *at_ == 'n' ? Cell() : Cell::of_boolean(*at_ == 't');
    return take_word("null") || take_word("true") || take_word("false");
  }

 private:
  std::string_view rest() const { return {at_, end_}; }

  bool take(char character) {
    if (at_ == end_ || *at_ != character) return false;
    ++at_;
    return true;
  }

  bool take_word(std::string_view word) {
    if (!rest().starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void skip_spaces() {
    while (*at_ <= ' ' && (take(' ') || take('\t') || take('\r') || take('\n'))) {
    }
  }

  template <typename Stops>
  void skip_until(const Stops& stops) {
    std::size_t skipped = 0;
    do {
      skipped = bytes_before(at_, stops);
      at_ += skipped;
    } while (skipped == kBytesSearchedAtOnce && at_ < end_);
    if (at_ > end_) [[unlikely]] {
      at_ = end_;
    }
  }

  std::size_t take_digits() {
    const char* start = at_;
    skip_until([](ManyBytes& b) { b = (b < '0') | (b > '9'); });
    return at_ - start;
  }

  bool take_number(Cell& value) {
    const char* start = at_;
    const bool is_negative = take('-');
    const char* digits = at_;
    const std::size_t count = take_digits();
    if (count == 0 || (count > 1 && *digits == '0')) return false;
    if (*at_ == '.' || *at_ == 'e' || *at_ == 'E') return take_real(start, value);
    if (count <= kDigitsInWord) {
      const std::int64_t magnitude = value_of_digits(digits, count);
      value = Cell::of_integer(is_negative ? -magnitude : magnitude);
      return true;
    }
    const std::optional<std::int64_t> integer = parse_long({start, at_});
    // One that is too large for a LONG keeps its digits.
    value = integer ? Cell::of_integer(*integer) : Cell::of_text({start, at_});
    return true;
  }

  /// What follows the whole part of the number at `start`.
  bool take_real(const char* start, Cell& value) {
    if (take('.') && take_digits() == 0) return false;
    if (take('e') || take('E')) {
      if (!take('-')) take('+');
      if (take_digits() == 0) return false;
    }
    const std::optional<double> real = parse_double({start, at_});
    if (!real || !std::isfinite(*real)) return false;
    value = Cell::of_real(*real);
    return true;
  }

  const char* at_;
  const char* end_;
};

}  // namespace

bool FlatJsonScanner::scan(std::string_view record) {
  const std::size_t known = std::exchange(count_, 0);
  std::size_t count = 0;
  std::size_t familiar = 0;
  Cursor cursor(record);
  if (!cursor.take_mark('{')) return false;
  do {
    if (!cursor.take_mark('"')) return false;
    if (count < known && cursor.take_string(members_[count].name)) {
      if (familiar == count) ++familiar;
    } else {
      const std::optional<std::string_view> name = cursor.take_string();
      if (!name) return false;
      if (count == members_.size()) members_.emplace_back();
      members_[count].name = *name;
    }
    if (!cursor.take_mark(':') || !cursor.take_value(members_[count++].value)) return false;
  } while (cursor.take_mark(','));
  if (!cursor.take_mark('}') || !cursor.at_end()) return false;
  count_ = count;
  familiar_ = familiar;
  return true;
}

}  // namespace ogham
