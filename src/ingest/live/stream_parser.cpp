#include "ingest/live/stream_parser.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "formats/record_reader.h"
#include "ingest/live/message_block.h"

namespace ogham {
namespace {

constexpr std::size_t kBlockBytes = RecordReader::kBlockBytes;
constexpr std::size_t kBlockMessagesMax = 1024;

// Messages up to this size share blocks. None of them has room for too many fields.
constexpr std::size_t kShortMessageBytes = 32 * 1024;

// Each row costs a little for every column of its message, whether it has a value there or not.
constexpr std::uint64_t kMessageCellsMax = 1'000'000'000;

/// The length of the records that end within the first `bytes` of `text`, or else of its first.
std::size_t first_records(std::string_view text, std::size_t bytes, const RecordParser& parser) {
  if (bytes >= text.size()) return text.size();
  const auto whole_within = [&](std::size_t end) {
    return parser.whole_records(text.substr(0, end));
  };
  if (const std::size_t length = whole_within(bytes)) return length;
  std::size_t enough = bytes + 1;
  while (enough < text.size() && whole_within(enough) == 0) enough *= 2;
  const auto ends = std::views::iota(bytes, std::min(enough, text.size()) + 1);
  const auto end =
      std::ranges::partition_point(ends, [&](std::size_t at) { return whole_within(at) == 0; });
  return end == ends.end() ? text.size() : whole_within(*end);
}

/// A message that is read by a parser of its own, in as many blocks as it takes.
class LongMessage {
 public:
  LongMessage(const StreamMessage& message, const InputFormat& format, const MessageRules& rules)
      : message_(message),
        rules_(rules),
        parser_(
            std::visit([&](const auto& each) { return make_parser(each, rules.wanted); }, format)) {
    std::string_view text = message.text;
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    try {
      const RecordParser::Preamble preamble = *parser_->start(text, true);
      text.remove_prefix(preamble.bytes);
      first_line_ = preamble.lines;
    } catch (const Error& error) {
      outcomes_ = {{reject_text(message, text, error.what())}};
      return;
    }
    do {
      slices_.push_back(text.substr(0, first_records(text, kBlockBytes, *parser_)));
      text.remove_prefix(slices_.back().size());
    } while (!text.empty());
    outcomes_.resize(slices_.size());
  }

  std::size_t slices() const { return slices_.size(); }

  /// Thread-safe.
  void read_slice(std::size_t slice) { read(slices_[slice], outcomes_[slice]); }

  /// Once every slice is read. Lines are now those of the whole message.
  std::vector<MessageRows> finish() {
    std::vector<MessageRows> blocks;
    std::size_t line = first_line_;
    std::size_t listed = 0;
    for (MessageRows& block : outcomes_ | std::views::join) {
      block.part.origin.line += line;
      block.rejects.resize(std::min(block.rejects.size(), kRejectsPerMessageMax - listed));
      for (RejectedRow& reject : block.rejects) reject.line += line;
      listed += block.rejects.size();
      line += block.lines;
      blocks.push_back(std::move(block));
    }
    if (!is_too_wide()) return blocks;

    MessageRows all = reject_text(
        message_, message_.text,
        "the records that came together here have too many different keys to make a column of "
        "each, so none is stored; list those to keep in dimensionsSpec");
    all.counts = {};
    for (const MessageRows& block : blocks) {
      const RowCounts& counts = block.counts;
      all.counts.unparseable +=
          counts.processed + counts.processed_with_error + counts.thrown_away + counts.unparseable;
    }
    return {std::move(all)};
  }

 private:
  void read(std::string_view records, std::vector<MessageRows>& blocks) {
    if (records.size() <= limits().record_bytes) {
      if (std::optional<MessageRows> block = read_records(message_, records, *parser_, rules_)) {
        note_columns(block->part);
        blocks.push_back(std::move(*block));
        return;
      }
    }
    const std::size_t cut = first_records(records, records.size() / 2, *parser_);
    if (cut < records.size()) {
      read(records.substr(0, cut), blocks);
      read(records.substr(cut), blocks);
      return;
    }
    blocks.push_back(
        reject_text(message_, records,
                    records.size() > limits().record_bytes
                        ? fmt::format("the record is longer than {} (limits.record_size)",
                                      format_bytes(limits().record_bytes))
                        : fmt::format("the record has more than {} fields (limits.columns)",
                                      limits().columns)));
  }

  void note_columns(StreamRows::Part& part) {
    const std::scoped_lock lock(mutex_);
    rows_ += part.batch.rows;
    for (const StoredColumn& column : part.columns) {
      if (names_.size() <= limits().columns) names_.insert(column.field.name);
    }
    if (is_too_wide()) part = {};
  }

  bool is_too_wide() const {
    return names_.size() > limits().columns || rows_ * names_.size() > kMessageCellsMax;
  }

  const StreamMessage& message_;
  const MessageRules& rules_;
  std::unique_ptr<RecordParser> parser_;
  std::size_t first_line_ = 0;
  std::vector<std::string_view> slices_;
  std::vector<std::vector<MessageRows>> outcomes_;  // For each slice.

  std::mutex mutex_;
  std::set<std::string> names_;
  std::uint64_t rows_ = 0;
};

/// What one thread reads at a time: some short messages, or a slice of a long one.
struct Share {
  std::span<const StreamMessage> messages;
  std::size_t bytes = 0;
  std::vector<MessageRows> blocks;

  LongMessage* long_message = nullptr;
  std::size_t slice = 0;
};

bool has_preamble(const InputFormat& format) {
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  return delimited != nullptr && (delimited->columns.empty() || delimited->skipped_lines > 0);
}

}  // namespace

class StreamParser::Implementation {
 public:
  Implementation(DataSchema schema, InputFormat format, Interval accepted)
      : schema_(std::move(schema)),
        format_(std::move(format)),
        accepted_(accepted),
        wanted_(fields_used_by(schema_.rows)),
        shared_parser_(
            std::visit([this](const auto& each) { return make_parser(each, wanted_); }, format_)) {
    shared_parser_->start({}, true);
  }

  StreamRows parse(std::span<const StreamMessage> messages, WorkerPool& pool,
                   std::optional<Millis> missing_time) const {
    const MessageRules rules{.schema = schema_,
                             .wanted = wanted_,
                             .times = {.accepted = accepted_, .missing_time = missing_time}};
    std::deque<LongMessage> long_messages;
    std::vector<Share> shares = share_out(messages, rules, long_messages);
    pool.run(shares.size(), [&](std::size_t index, std::size_t) {
      Share& share = shares[index];
      if (share.long_message != nullptr) {
        share.long_message->read_slice(share.slice);
      } else {
        read_short(share.messages, rules, share.blocks);
      }
    });

    StreamRows rows;
    for (const StreamMessage& message : messages) rows.counts.bytes += message.text.size();
    for (Share& share : shares) {
      if (share.long_message != nullptr && share.slice == 0)
        share.blocks = share.long_message->finish();
      for (MessageRows& block : share.blocks) {
        rows.counts += block.counts;
        rows.rejects.append_range(block.rejects | std::views::as_rvalue);
        if (block.part.batch.rows > 0) rows.parts.push_back(std::move(block.part));
      }
    }
    const Millis now = current_time();
    for (RejectedRow& reject : rows.rejects) reject.seen_at = now;
    return rows;
  }

 private:
  std::vector<Share> share_out(std::span<const StreamMessage> messages, const MessageRules& rules,
                               std::deque<LongMessage>& long_messages) const {
    const bool needs_start = has_preamble(format_);
    std::vector<Share> shares;
    for (const StreamMessage& message : messages) {
      const std::size_t bytes = message.text.size();
      if (bytes > kShortMessageBytes || (needs_start && bytes > 0)) {
        LongMessage& own = long_messages.emplace_back(message, format_, rules);
        if (own.slices() == 0) shares.push_back({.blocks = own.finish()});
        for (std::size_t slice = 0; slice < own.slices(); ++slice)
          shares.push_back({.long_message = &own, .slice = slice});
        continue;
      }
      if (shares.empty() || !has_room(shares.back())) shares.push_back({.messages = {&message, 0}});
      Share& share = shares.back();
      share.messages = {share.messages.data(), share.messages.size() + 1};
      share.bytes += bytes;
    }
    return shares;
  }

  static bool has_room(const Share& share) {
    return !share.messages.empty() && share.messages.size() < kBlockMessagesMax &&
           share.bytes < kBlockBytes;
  }

  void read_short(std::span<const StreamMessage> messages, const MessageRules& rules,
                  std::vector<MessageRows>& blocks) const {
    if (messages.empty()) return;
    if (std::optional<MessageRows> block = read_messages(messages, *shared_parser_, rules)) {
      blocks.push_back(std::move(*block));
    } else if (messages.size() > 1) {
      read_short(messages.first(messages.size() / 2), rules, blocks);
      read_short(messages.subspan(messages.size() / 2), rules, blocks);
    } else {
      LongMessage own(messages[0], format_, rules);
      for (std::size_t slice = 0; slice < own.slices(); ++slice) own.read_slice(slice);
      blocks.append_range(own.finish() | std::views::as_rvalue);
    }
  }

  DataSchema schema_;
  InputFormat format_;
  Interval accepted_;
  FieldFilter wanted_;
  std::unique_ptr<RecordParser> shared_parser_;  // For short messages.
};

StreamParser::StreamParser(DataSchema schema, InputFormat format, Interval accepted)
    : implementation_(
          std::make_unique<Implementation>(std::move(schema), std::move(format), accepted)) {}

StreamParser::~StreamParser() = default;

StreamRows StreamParser::parse(std::span<const StreamMessage> messages, WorkerPool& pool,
                               std::optional<Millis> missing_time) const {
  return implementation_->parse(messages, pool, missing_time);
}

}  // namespace ogham
