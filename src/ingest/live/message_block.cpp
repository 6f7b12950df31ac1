#include "ingest/live/message_block.h"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "base/limits.h"
#include "base/time_text.h"
#include "formats/nested_cells.h"

namespace ogham {
namespace {

using Fate = RejectedRow::Fate;

// Beyond this a block is mostly NULLs, and is better read as two.
constexpr std::size_t kCellsPerByteMax = 4;

/// One block on its way from text to rows.
class MessageBlock {
 public:
  MessageBlock(std::span<const StreamMessage> messages, const MessageRules& rules)
      : messages_(messages), rules_(rules), spec_(rules.schema.rows) {
    block_.problems_max = kRejectsPerMessageMax + (2 * (messages.size() - 1));
    block_.holds_messages = true;
  }

  /// Copies of `texts` with the padding that parsers need.
  std::vector<std::string_view> hold(std::vector<std::string_view> texts) {
    std::size_t bytes = 0;
    for (const std::string_view text : texts) bytes += text.size();
    block_.cells_max = kCellsPerByteMax * bytes;
    char* next = block_.heap->allocate(bytes + RecordParser::kPaddingBytes);
    for (std::string_view& text : texts) {
      text = {next, text.copy(next, text.size())};
      next += text.size();
    }
    std::fill_n(next, RecordParser::kPaddingBytes, '\0');
    return texts;
  }

  RecordBlock& records() { return block_; }

  std::optional<MessageRows> finish(std::vector<std::size_t> first_lines) {
    first_lines_ = std::move(first_lines);
    if (!block_.fatal) add_empty_messages();
    if (!block_.fatal) add_envelopes();
    if (block_.fatal) return std::nullopt;
    for (CellColumn& column : block_.columns) column.cells.resize(block_.rows.size());

    const TimedRows timed = read_times(block_, spec_, rules_.times);
    for (const auto [row, time] : timed.thrown_away) throw_away(block_.rows[row], why_not(time));
    // A filter is meant to drop rows, so they are no problem to list.
    rows_.counts.thrown_away += timed.filtered_out.size();
    if (!timed.rows.empty()) read_part(timed);
    rows_.counts.thrown_away += block_.blank;
    rows_.counts.unparseable = block_.rejected;
    rows_.lines = block_.lines;
    list_problems();
    return std::move(rows_);
  }

 private:
  struct Problem {
    RowProblem row;
    Fate fate;
  };

  std::size_t message_at(std::size_t line) const {
    return std::ranges::upper_bound(first_lines_, line) - first_lines_.begin() - 1;
  }

  void add_empty_messages() {
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      if (!messages_[i].text.empty()) continue;
      const RecordPlace place{.line = first_lines_[i]};
      if (messages_[i].envelope.empty()) {
        throw_away(place, "the record is empty");
      } else {
        block_.rows.push_back(place);
      }
    }
  }

  void add_envelopes() {
    const auto is_bare = [](const StreamMessage& message) { return message.envelope.empty(); };
    if (std::ranges::all_of(messages_, is_bare)) return;
    for (std::size_t place = 0; place < block_.columns.size(); ++place)
      places_.emplace(block_.columns[place].name, place);

    std::size_t current = messages_.size();
    std::vector<std::pair<std::size_t, Cell>> fields;
    for (std::size_t row = 0; row < block_.rows.size(); ++row) {
      if (const std::size_t message = message_at(block_.rows[row].line); message != current) {
        current = message;
        take_envelope(messages_[message], fields);
        block_.check_width();
        if (block_.fatal) return;
      }
      for (const auto& [place, cell] : fields) {
        CellColumn& column = block_.columns[place];
        if (row < column.cells.size() && column.cells[row].kind() != Cell::Kind::kNull) continue;
        if (cell.kind() == Cell::Kind::kText && !is_valid_utf8(cell.text())) {
          block_.flag(block_.rows[row],
                      fmt::format("column \"{}\" is not UTF-8, and is stored as NULL",
                                  excerpt(column.name)));
        } else {
          column.set(row, cell);
        }
      }
    }
  }

  /// Gives a column to each field that is wanted.
  void take_envelope(const StreamMessage& message,
                     std::vector<std::pair<std::size_t, Cell>>& fields) {
    fields.clear();
    for (auto [name, cell] : message.envelope) {
      auto known = places_.find(name);
      if (known == places_.end()) {
        if (!rules_.wanted(name)) continue;
        known = places_.emplace(name, block_.columns.size()).first;
        block_.columns.push_back({.name = std::string(name)});
      }
      block_.cells_max += kCellsPerByteMax * (name.size() + 1);
      if (cell.kind() == Cell::Kind::kText) cell = Cell::of_text(block_.heap->add(cell.text()));
      fields.emplace_back(known->second, cell);
    }
  }

  std::string why_not(Millis time) const {
    const Interval accepted = rules_.times.accepted;
    const std::string start = fmt::format("its time, {}, is", format_iso_time(time));
    if (accepted.contains(time)) return start + " outside the intervals of the granularitySpec";
    return time < accepted.start ? fmt::format("{} too late: rows are taken from {} on", start,
                                               format_iso_time(accepted.start))
                                 : fmt::format("{} too early: rows are taken before {}", start,
                                               format_iso_time(accepted.end));
  }

  void throw_away(const RecordPlace& record, std::string cause) {
    if (++rows_.counts.thrown_away > block_.problems_max) return;
    problems_.push_back({.row = {.line = record.line,
                                 .cause = std::move(cause),
                                 .input = excerpt(record.text, kRecordExcerptBytes)},
                         .fate = Fate::kThrownAway});
  }

  void read_part(const TimedRows& timed) {
    StreamRows::Part& part = rows_.part;
    part.columns = rules_.schema.sink.columns;
    part.batch = read_named_columns(block_, spec_, timed);
    for (const CellColumn& column : block_.columns) {
      if (is_discovered(column, spec_)) discover(column, Rows::list(timed.rows));
    }
    for (std::size_t place = 0; place < part.columns.size(); ++place)
      part.columns[place].field.type = part.batch.columns[place].type();
    part.origin = locate(block_.rows[timed.rows[0]].line);

    rows_.counts.processed_with_error = std::ranges::count_if(block_.rows, &RecordPlace::flawed);
    rows_.counts.processed = timed.rows.size() - rows_.counts.processed_with_error;
    if (rows_.counts.processed_with_error == 0) return;
    for (const std::uint32_t row : timed.rows) part.flawed.push_back(block_.rows[row].flawed);
  }

  void discover(const CellColumn& column, Rows rows) {
    if (column.name.empty() || column.name.size() > limits().name_bytes ||
        !is_valid_utf8(column.name)) {
      flag_unnamed(column, rows);
      return;
    }
    if (spec_.discovers_types && type_of(column, rows, block_) == kNullType) return;
    rows_.part.columns.push_back(spec_.discovered_column(column.name));
    rows_.part.batch.columns.push_back(read_discovered(block_, column, rows, spec_));
  }

  void flag_unnamed(const CellColumn& column, Rows rows) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Cell cell = column.cells[rows[i]];
      if (cell.kind() == Cell::Kind::kNull) continue;
      block_.flag(block_.rows[rows[i]],
                  fmt::format("{} in column \"{}\" is left out, as a name must be from 1 to {} "
                              "bytes of UTF-8 (limits.name_size)",
                              describe_cell(cell), excerpt(column.name), limits().name_bytes));
    }
  }

  RejectedRow locate(std::size_t line) const {
    const std::size_t message = message_at(line);
    return {.part = std::string(messages_[message].part),
            .position = messages_[message].position,
            .line = static_cast<std::int64_t>(line - first_lines_[message] + 1)};
  }

  void list_problems() {
    for (RowProblem& problem : block_.problems) {
      const Fate fate = problem.rejected ? Fate::kUnparseable : Fate::kProcessedWithError;
      problems_.push_back({.row = std::move(problem), .fate = fate});
    }
    std::ranges::stable_sort(problems_, {}, [](const Problem& each) { return each.row.line; });
    std::vector<std::size_t> listed(problems_.empty() ? 0 : messages_.size());
    for (Problem& problem : problems_) {
      if (++listed[message_at(problem.row.line)] > kRejectsPerMessageMax) continue;
      RejectedRow& reject = rows_.rejects.emplace_back(locate(problem.row.line));
      reject.fate = problem.fate;
      reject.cause = std::move(problem.row.cause);
      reject.input = std::move(problem.row.input);
    }
  }

  std::span<const StreamMessage> messages_;
  const MessageRules& rules_;
  const RowSpec& spec_;
  RecordBlock block_;
  std::vector<std::size_t> first_lines_;
  std::map<std::string, std::size_t, std::less<>>
      places_;  // Of the columns, if there are envelopes.
  std::vector<Problem> problems_;
  MessageRows rows_;
};

}  // namespace

std::optional<MessageRows> read_messages(std::span<const StreamMessage> messages,
                                         const RecordParser& parser, const MessageRules& rules) {
  std::vector<std::string_view> texts;
  texts.reserve(messages.size());
  for (const StreamMessage& message : messages) {
    const bool is_marked = message.text.starts_with(kByteOrderMark);
    texts.push_back(message.text.substr(is_marked ? kByteOrderMark.size() : 0));
  }
  MessageBlock block(messages, rules);
  return block.finish(parser.parse_each(block.hold(std::move(texts)), block.records()));
}

std::optional<MessageRows> read_records(const StreamMessage& message, std::string_view records,
                                        const RecordParser& parser, const MessageRules& rules) {
  MessageBlock block({&message, 1}, rules);
  parser.parse(block.hold({records})[0], block.records());
  return block.finish({0});
}

MessageRows reject_text(const StreamMessage& message, std::string_view text, std::string cause) {
  return {.counts = {.unparseable = 1},
          .rejects = {{.part = std::string(message.part),
                       .position = message.position,
                       .line = 1,
                       .fate = Fate::kUnparseable,
                       .cause = std::move(cause),
                       .input = excerpt(text, kRecordExcerptBytes)}},
          .lines = static_cast<std::size_t>(std::ranges::count(text, '\n'))};
}

}  // namespace ogham
