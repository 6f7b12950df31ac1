#include "formats/field_splitter.h"

#include <algorithm>
#include <cstring>

#include "formats/byte_search.h"

namespace ogham {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kLineBreaks = "\r\n";

bool is_line_break(char character) {
  return character == '\n' || character == '\r';
}

/// The first place from `from` on that holds `byte` or a line break, or else the end.
std::size_t find_byte_or_break(std::string_view text, std::size_t from, char byte) {
  const auto stops = [byte](ManyBytes& b) { b = (b == byte) | (b == '\n') | (b == '\r'); };
  for (; from + kBytesSearchedAtOnce <= text.size(); from += kBytesSearchedAtOnce) {
    const std::size_t before = bytes_before(&text[from], stops);
    if (before < kBytesSearchedAtOnce) return from + before;
  }
  while (from < text.size() && text[from] != byte && !is_line_break(text[from])) ++from;
  return from;
}

/// Much faster than find_last_of, which takes a character at a time.
std::size_t find_last_break(std::string_view text) {
  const auto* feed = static_cast<const char*>(::memrchr(text.data(), '\n', text.size()));
  const std::size_t after_feed = feed == nullptr ? 0 : feed - text.data() + 1;
  return text.find('\r', after_feed) == kNowhere ? after_feed - 1 : text.rfind('\r');
}

/// The quotation mark that closes the one at `open`, or kNowhere.
std::size_t find_closing_quote(std::string_view text, std::size_t open) {
  std::size_t quote = text.find('"', open + 1);
  while (quote != kNowhere && text.substr(quote).starts_with(R"("")"))
    quote = text.find('"', quote + 2);
  return quote;
}

/// The length of the delimiter that starts `text`, or 0. People who type a space after each comma
/// often leave it out before a quotation mark.
std::size_t delimiter_length(std::string_view text, std::string_view delimiter, bool quoted) {
  if (text.starts_with(delimiter)) return delimiter.size();
  const bool lacks_space = quoted && delimiter.substr(1) == " " && text.starts_with(delimiter[0]) &&
                           text.substr(1).starts_with('"');
  return lacks_space ? 1 : 0;
}

/// Whether a field starts after `before`, allowing for the spaces that people type after commas.
bool ends_between_fields(std::string_view before, std::string_view delimiter) {
  if (delimiter.substr(1) == " " && before.ends_with(delimiter[0])) return true;
  while (!before.ends_with(delimiter) && before.ends_with(' ')) before.remove_suffix(1);
  return before.empty() || is_line_break(before.back()) || before.ends_with(delimiter);
}

std::size_t count_line_breaks(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t place = find_byte_or_break(text, 0, '\n'); place < text.size();
       place = find_byte_or_break(text, place + 1, '\n')) {
    if (!text.substr(place).starts_with(kLineBreaks)) ++count;
  }
  return count;
}

std::string_view undouble_quotes(std::string_view text, StringHeap& heap) {
  char* copy = heap.allocate(text.size());
  std::size_t size = 0;
  for (std::size_t place = 0; place < text.size(); place += text[place] == '"' ? 2 : 1) {
    copy[size++] = text[place];
  }
  return {copy, size};
}

}  // namespace

std::size_t SplitRecord::filled_fields() const {
  return std::ranges::count_if(fields, [](Cell field) { return !field.text().empty(); });
}

FieldSplitter::FieldSplitter(std::string_view text, const DelimitedFormat& format, StringHeap& heap)
    : text_(text), delimiter_(format.delimiter), quoted_(format.quoted), heap_(&heap) {}

const SplitRecord& FieldSplitter::next() {
  const std::size_t start = position_;
  record_.fields.clear();
  record_.lines = 1;
  record_.fault = SplitRecord::Fault::kNone;
  while (true) {
    std::size_t first = position_;
    while (first < text_.size() && text_[first] == ' ' && delimiter_[0] != ' ') ++first;
    if (quoted_ && first < text_.size() && text_[first] == '"') {
      position_ = first;
      record_.fields.push_back(read_quoted_field());
    } else {
      const std::string_view field = read_to_field_end();
      record_.fields.push_back(field.empty() ? Cell() : Cell::of_text(field));
    }
    if (position_ == text_.size() || is_line_break(text_[position_])) break;
    position_ += delimiter_.size() == 1 ? 1 : delimiter_length(rest(), delimiter_, quoted_);
  }
  record_.text = text_.substr(start, position_ - start);
  if (record_.fields.size() == 1 && record_.text.find_first_not_of(" \t") == kNowhere)
    record_.fields.clear();
  skip_line_break();
  return record_;
}

std::string_view FieldSplitter::read_to_field_end() {
  std::size_t end = find_byte_or_break(text_, position_, delimiter_[0]);
  while (delimiter_.size() > 1 && end < text_.size() && !is_line_break(text_[end]) &&
         delimiter_length(text_.substr(end), delimiter_, quoted_) == 0) {
    end = find_byte_or_break(text_, end + 1, delimiter_[0]);
  }
  const std::string_view field(text_.data() + position_, end - position_);
  position_ = end;
  return field;
}

Cell FieldSplitter::read_quoted_field() {
  const std::size_t close = find_closing_quote(text_, position_);
  if (close == kNowhere) {
    record_.fault = SplitRecord::Fault::kUnclosedQuote;
    position_ = text_.size();
    return {};
  }
  const std::string_view inside = text_.substr(position_ + 1, close - position_ - 1);
  record_.lines += count_line_breaks(inside);
  position_ = close + 1;
  if (read_to_field_end().find_first_not_of(' ') != kNowhere) {
    record_.fault = SplitRecord::Fault::kTextAfterQuote;
  }
  return Cell::of_text(inside.contains('"') ? undouble_quotes(inside, *heap_) : inside);
}

void FieldSplitter::skip_line() {
  position_ = find_byte_or_break(text_, position_, '\n');
  skip_line_break();
}

void FieldSplitter::skip_line_break() {
  if (rest().starts_with('\r')) ++position_;
  if (rest().starts_with('\n')) ++position_;
}

std::size_t FieldSplitter::whole_records(std::string_view text, const DelimitedFormat& format) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be yet to come.
  std::size_t whole = 0;
  for (std::size_t from = 0;;) {
    const std::size_t quote = format.quoted ? text.find('"', from) : kNowhere;
    const std::size_t line_break = find_last_break(text.substr(from, quote - from));
    if (line_break != kNowhere) whole = from + line_break + 1;
    if (quote == kNowhere) return whole;

    const bool opens = ends_between_fields(text.substr(0, quote), format.delimiter);
    const std::size_t close = opens ? find_closing_quote(text, quote) : quote;
    if (close == kNowhere) return whole;
    from = close + 1;
  }
}

}  // namespace ogham
