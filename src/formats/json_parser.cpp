#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "base/limits.h"
#include "formats/flat_json.h"
#include "formats/input_format.h"
#include "formats/nested_cells.h"
#include "vector/nested.h"
#include "vector/short_text.h"
#include "vector/string_interner.h"

namespace ogham {
namespace {

namespace dom = simdjson::dom;

static_assert(RecordParser::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kBetweenObjects = " \t\r\n,[]";

/// The length of the object that starts `text`, or kNowhere if it does not end. Anything that is
/// not an object runs to the end of its line.
std::size_t object_length(std::string_view text) {
  if (!text.starts_with('{')) return text.find('\n');
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (in_string) {
      in_string = text[i] != '"' && text[i] != '\n';
      if (text[i] == '\\') ++i;
    } else if (text[i] == '"') {
      in_string = true;
    } else if (text[i] == '{') {
      ++depth;
    } else if (text[i] == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return kNowhere;
}

std::string_view skipping(std::string_view characters, std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// Puts quotation marks around each integer of 20 digits, none of which a LONG can hold.
std::string with_long_integers_quoted(std::string_view text) {
  constexpr std::size_t kDigits = 20;
  std::string quoted;
  bool in_string = false;
  while (!text.empty()) {
    const std::size_t word_end = in_string ? 0 : text.find_first_of(" \t\r\n,:[]{}\"");
    const std::size_t length = text[0] == '\\' ? 2 : std::max<std::size_t>(word_end, 1);
    const std::string_view word = text.substr(0, length);
    const bool is_long = word.size() == kDigits && word[0] != '0' &&
                         word.find_first_not_of("0123456789") == kNowhere;
    text.remove_prefix(word.size());
    const bool is_key = is_long && skipping(kSpace, text).starts_with(':');
    quoted += is_long && !is_key ? fmt::format("\"{}\"", word) : std::string(word);
    if (word == "\"") in_string = !in_string;
  }
  return quoted;
}

/// simdjson keeps the digits of an integer that is too large, unless there are just 20 of them.
/// `text` must be padded.
simdjson::simdjson_result<dom::element> parse_value(dom::parser& parser, std::string_view text) {
  parser.number_as_string(true);
  auto value = parser.parse(text.data(), text.size(), false);
  if (value.error() != simdjson::NUMBER_ERROR) return value;
  const std::string quoted = with_long_integers_quoted(text);
  return parser.parse(quoted.data(), quoted.size());
}

bool is_json(std::string_view text) {
  dom::parser parser;
  const simdjson::padded_string padded(text);
  return parse_value(parser, padded).error() == simdjson::SUCCESS;
}

/// Whether a file that starts so is something other than an object on each line.
bool spans_lines(std::string_view text) {
  text = skipping(kSpace, text);
  if (text.starts_with('[')) return skipping(kSpace, text.substr(1)).find_first_of("{]") == 0;
  const std::string_view first_line = text.substr(0, text.find('\n'));
  if (first_line.starts_with('{') && skipping(kSpace, first_line.substr(1)).empty()) return true;
  return !is_json(first_line) && is_json(text.substr(0, object_length(text)));
}

/// A little more than there are, if all are as long as the first.
std::size_t estimate_lines(std::string_view text) {
  constexpr std::size_t kLineBytesMin = 32;
  return text.size() / std::max(text.find('\n'), kLineBytesMin) * 9 / 8;
}

std::string describe_error(simdjson::error_code error, std::string_view record) {
  switch (error) {
    case simdjson::UTF8_ERROR:
      return std::string(kNotUtf8);
    case simdjson::INCORRECT_TYPE:
      return "the record is not a JSON object";
    case simdjson::TAPE_ERROR:
      if (record.contains("NaN") || record.contains("Infinity")) {
        return "invalid JSON, perhaps because of NaN or Infinity, which must be null or in quotes";
      }
      return "invalid JSON: a comma, quotation mark or bracket is missing or out of place";
    default: {
      const std::string_view message = simdjson::error_message(error);
      return fmt::format("invalid JSON: {}", message.substr(message.find(": ") + 2));
    }
  }
}

std::optional<dom::element> part_of(dom::element value, const std::string& key) {
  if (!value.is_object()) return std::nullopt;
  std::optional<dom::element> last;
  const dom::object members = value.get_object().value_unsafe();
  for (const auto member : members) {
    if (member.key == key) last = member.value;
  }
  return last;
}

std::optional<dom::element> part_of(dom::element value, std::int64_t index) {
  dom::array items;
  if (value.get(items) != simdjson::SUCCESS) return std::nullopt;
  if (index < 0) index += std::distance(items.begin(), items.end());
  dom::element item;
  if (index < 0 || items.at(index).get(item) != simdjson::SUCCESS) return std::nullopt;
  return item;
}

/// Packs values as vector/nested.h says.
class Packer {
 public:
  /// Nothing if the value lies too deep. Valid until the next call.
  std::optional<std::string_view> pack(dom::element value) {
    bytes_.clear();
    NestedWriter writer(bytes_);
    if (!add(value, 0, writer)) return std::nullopt;
    return bytes_;
  }

 private:
  bool add(dom::element value, std::size_t depth, NestedWriter& writer) {
    switch (value.type()) {
      case dom::element_type::STRING:
        writer.add(value.get_string().value_unsafe());
        return true;
      case dom::element_type::INT64:
        writer.add(value.get_int64().value_unsafe());
        return true;
      case dom::element_type::DOUBLE:
        writer.add(value.get_double().value_unsafe());
        return true;
      case dom::element_type::BOOL:
        writer.add_boolean(value.get_bool().value_unsafe());
        return true;
      case dom::element_type::NULL_VALUE:
        writer.add_null();
        return true;
      case dom::element_type::ARRAY:
        return depth < kNestingMax && add_array(value.get_array().value_unsafe(), depth, writer);
      case dom::element_type::OBJECT:
        return depth < kNestingMax && add_object(value.get_object().value_unsafe(), depth, writer);
      default:  // An integer too large for a LONG keeps its digits as text.
        writer.add(simdjson::minify(value));
        return true;
    }
  }

  bool add_array(dom::array items, std::size_t depth, NestedWriter& writer) {
    writer.begin_array();
    for (const dom::element item : items) {
      if (!add(item, depth + 1, writer)) return false;
    }
    writer.end();
    return true;
  }

  bool add_object(dom::object members, std::size_t depth, NestedWriter& writer) {
    // Of a repeated key the last value counts.
    std::map<std::string_view, dom::element> last_values;
    if (repeats_a_key(members)) {
      for (const auto [key, value] : members) last_values[key] = value;
    }
    const bool repeats = !last_values.empty();
    writer.begin_object();
    for (auto [key, value] : members) {
      if (repeats) {
        const auto last = last_values.extract(key);
        if (!last) continue;
        value = last.mapped();
      }
      writer.add(key);
      if (!add(value, depth + 1, writer)) return false;
    }
    writer.end();
    return true;
  }

  bool repeats_a_key(dom::object members) {
    keys_.clear();
    for (const auto member : members) keys_.push_back(member.key);
    std::ranges::sort(keys_);
    return std::ranges::adjacent_find(keys_) != keys_.end();
  }

  std::string bytes_;
  std::vector<std::string_view> keys_;
};

/// Adds one JSON object after another to a block.
class BlockBuilder {
 public:
  BlockBuilder(RecordBlock& block, const FieldFilter& wanted, const FlattenSpec* flatten)
      : block_(&block), wanted_(&wanted), flatten_(flatten) {
    if (flatten == nullptr) return;
    for (const FlattenSpec::Field& field : flatten->fields) {
      if (!wanted(field.name)) continue;
      selectors_.push_back(&field.selector);
      block.columns.push_back({.name = field.name});
    }
  }

  void expect_rows(std::size_t rows) { rows_expected_ = rows; }

  void add(const RecordPlace& record) {
    if (record.text.empty() || (record.text[0] != '{' && skipping(kSpace, record.text).empty()))
      return;
    if (const simdjson::error_code error = try_to_add(record))
      block_->reject(record, describe_error(error, record.text));
  }

  /// Changes nothing unless the record is one object.
  simdjson::error_code try_to_add(const RecordPlace& record) {
    if (try_to_add_flat(record)) return simdjson::SUCCESS;
    const auto root = parse_value(parser_, record.text);
    dom::object object;
    const auto error = root.get(object);
    if (error != simdjson::SUCCESS) return error;

    const std::size_t row = block_->rows.size();
    block_->rows.push_back(record);
    std::uint32_t key = 0;
    for (const auto [name, value] : object) {
      key = key_after(key, name);
      const std::size_t column = keys_[key].column;
      if (column != kNowhere) block_->columns[column].set(row, cell_of(value));
    }
    for (std::size_t column = 0; column < selectors_.size(); ++column)
      block_->columns[column].set(row, select(*selectors_[column], root.value_unsafe()));
    block_->check_width();
    return simdjson::SUCCESS;
  }

 private:
  struct Key {
    std::string_view name;
    std::size_t column = kNowhere;
    std::uint32_t next = 0;  // The key that last followed this one.
  };

  bool try_to_add_flat(const RecordPlace& record) {
    constexpr std::size_t kMissesForgiven = 16;
    const std::size_t row = block_->rows.size();
    if (!selectors_.empty() || flat_misses_ > kMissesForgiven + (row / 2)) return false;
    if (!scanner_.scan(record.text)) {
      ++flat_misses_;
      return false;
    }
    const std::span<const FlatJsonScanner::Member> members = scanner_.members();
    member_keys_.resize(scanner_.familiar_members());
    for (const FlatJsonScanner::Member& member : members.subspan(member_keys_.size())) {
      member_keys_.push_back(
          key_after(member_keys_.empty() ? 0 : member_keys_.back(), member.name));
    }
    block_->rows.push_back(record);
    const std::span<CellColumn> columns = block_->columns;
    for (const auto [member, key] : std::views::zip(members, member_keys_)) {
      const std::size_t column = keys_[key].column;
      if (column != kNowhere) columns[column].set(row, member.value);
    }
    block_->check_width();
    return true;
  }

  /// Records nearly always repeat the order of their keys, which saves hashing them.
  std::uint32_t key_after(std::uint32_t previous, std::string_view name) {
    const std::uint32_t guess = keys_[previous].next;
    if (guess != 0 && same_text(keys_[guess].name, name)) [[likely]] {
      return guess;
    }
    const std::uint32_t key = names_.intern(name) + 1;
    if (key == keys_.size()) add_key(names_.strings().back());
    keys_[previous].next = key;
    return key;
  }

  void add_key(std::string_view name) {
    keys_.push_back({.name = name});
    if (!(*wanted_)(name) || (flatten_ != nullptr && flatten_->has_field(name))) return;
    keys_.back().column = block_->columns.size();
    block_->columns.push_back(
        {.name = std::string(name),
         .is_discoverable = flatten_ == nullptr || flatten_->discovers_fields});
    // The keys of the first record are likely to be in all.
    if (block_->lines == 1) block_->columns.back().cells.resize(rows_expected_);
  }

  Cell select(const JsonSelector& selector, dom::element value) {
    for (const JsonPath::Step& step : selector.start.steps) {
      const std::optional<dom::element> next =
          std::visit([&](const auto& place) { return part_of(value, place); }, step);
      if (!next) return {};
      value = *next;
    }
    if (selector.is_plain()) return cell_of(value);
    const std::optional<std::string_view> packed = packer_.pack(value);
    if (packed) return unpack_cell(Nested(selector.select(Nested(*packed))), *block_);
    flag_depth("NULL");
    return {};
  }

  void flag_depth(std::string_view stored_as) {
    block_->flag(block_->rows.back(),
                 fmt::format("a value is nested more than {} deep, and is stored as {}",
                             kNestingMax, stored_as));
  }

  Cell cell_of(dom::element value) {
    switch (value.type()) {
      case dom::element_type::STRING:
        return copy_of(value.get_string().value_unsafe());
      case dom::element_type::INT64:
        return Cell::of_integer(value.get_int64().value_unsafe());
      case dom::element_type::DOUBLE:
        return Cell::of_real(value.get_double().value_unsafe());
      case dom::element_type::BOOL:
        return Cell::of_boolean(value.get_bool().value_unsafe());
      case dom::element_type::NULL_VALUE:
        return {};
      case dom::element_type::ARRAY:
        return list_of(value);
      case dom::element_type::OBJECT:
        return nested_of(value);
      default:  // An integer too large for a LONG.
        return copy_of(simdjson::minify(value));
    }
  }

  Cell nested_of(dom::element value) {
    if (const auto packed = packer_.pack(value)) return Cell::of_nested(block_->heap->add(*packed));
    flag_depth("text");
    return copy_of(simdjson::minify(value));
  }

  Cell list_of(dom::element array) {
    const dom::array items = array.get_array().value_unsafe();
    bool is_flat = items.size() <= limits().cell_values;
    for (const dom::element item : items)
      is_flat = is_flat && !item.is_array() && !item.is_object();
    if (!is_flat) return nested_of(array);

    const std::size_t first = block_->list_items.size();
    for (const dom::element item : items) block_->list_items.push_back(cell_of(item));
    return Cell::of_list(first, items.size());
  }

  Cell copy_of(std::string_view text) { return Cell::of_text(block_->heap->add(text)); }

  RecordBlock* block_;
  const FieldFilter* wanted_;
  const FlattenSpec* flatten_;
  std::vector<const JsonSelector*> selectors_;  // For the first columns.
  std::size_t rows_expected_ = 0;
  FlatJsonScanner scanner_;
  std::vector<std::uint32_t> member_keys_;  // Of the record that the scanner read last.
  std::size_t flat_misses_ = 0;
  dom::parser parser_;
  Packer packer_;
  StringInterner names_;
  std::vector<Key> keys_ = {Key()};  // The first stands for the start of a record.
};

class JsonParser final : public RecordParser {
 public:
  JsonParser(JsonFormat format, FieldFilter wanted)
      : format_(std::move(format)), wanted_(std::move(wanted)) {}

  std::optional<Preamble> start(std::string_view text, bool /*at_end*/) override {
    spans_lines_ = !format_.only_lines && spans_lines(text);
    return Preamble();
  }

  std::size_t whole_records(std::string_view text) const override {
    if (!spans_lines_) return text.rfind('\n') + 1;
    std::string_view rest = skipping(kBetweenObjects, text);
    for (std::size_t length = object_length(rest); length != kNowhere;
         length = object_length(rest)) {
      rest = skipping(kBetweenObjects, rest.substr(length));
    }
    return text.size() - rest.size();
  }

  void parse(std::string_view text, RecordBlock& block) const override {
    BlockBuilder builder(block, wanted_, format_.flatten.get());
    if (spans_lines_) {
      parse_objects(text, builder, block);
    } else {
      builder.expect_rows(estimate_lines(text));
      parse_lines(text, builder, block);
    }
  }

  std::vector<std::size_t> parse_each(std::span<const std::string_view> texts,
                                      RecordBlock& block) const override {
    BlockBuilder builder(block, wanted_, format_.flatten.get());
    std::vector<std::size_t> first_lines;
    first_lines.reserve(texts.size());
    for (const std::string_view text : texts) {
      first_lines.push_back(block.lines);
      if (block.fatal) continue;
      // Nearly always a text is one object, which then needs no search for its records.
      const bool may_be_one = !format_.only_lines || !text.contains('\n');
      if (!may_be_one || builder.try_to_add({.line = block.lines, .text = text})) {
        if (!format_.only_lines && spans_lines(text)) {
          parse_objects(text, builder, block);
        } else {
          parse_lines(text, builder, block);
        }
      }
      ++block.lines;
    }
    return first_lines;
  }

 private:
  static void parse_lines(std::string_view text, BlockBuilder& builder, RecordBlock& block) {
    while (!text.empty() && !block.fatal) {
      const std::string_view line = text.substr(0, text.find('\n'));
      builder.add({.line = block.lines++, .text = line});
      text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
  }

  static void parse_objects(std::string_view text, BlockBuilder& builder, RecordBlock& block) {
    const auto pass = [&](std::size_t length) {
      block.lines += std::ranges::count(text.substr(0, length), '\n');
      text.remove_prefix(std::min(length, text.size()));
    };
    for (pass(text.find_first_not_of(kBetweenObjects)); !text.empty() && !block.fatal;
         pass(text.find_first_not_of(kBetweenObjects))) {
      const std::size_t length = object_length(text);
      if (length == kNowhere && text.starts_with('{')) {
        block.reject_unfinished({.line = block.lines, .text = text},
                                "the object that starts here is never closed");
        return;
      }
      builder.add({.line = block.lines, .text = text.substr(0, length)});
      pass(length);
    }
  }

  JsonFormat format_;
  FieldFilter wanted_;
  bool spans_lines_ = false;
};

}  // namespace

std::unique_ptr<RecordParser> make_parser(const JsonFormat& format, FieldFilter wanted) {
  return std::make_unique<JsonParser>(format, std::move(wanted));
}

}  // namespace ogham
