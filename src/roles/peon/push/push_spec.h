#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/live/stream_parser.h"
#include "ingest/log/log_label.h"

namespace ogham {

struct PushTuning {
  // A sequence is closed at whichever of these it reaches first.
  Millis age_max = 10 * kMillisPerMinute;
  std::uint64_t rows_max = 20'000'000;

  std::size_t keys_max = 20'000;
};

/// How a datasource's batches are read and stored: {"dataSchema": ..., "tuningConfig": ...}, both
/// optional. Thread-safe.
class PushSpec {
 public:
  static constexpr std::string_view kNone = "{}";

  /// Throws kInvalidInput or kUnsupported, naming the field.
  PushSpec(std::string datasource, std::string_view json);

  const std::string& json() const { return json_; }
  const PushTuning& tuning() const { return tuning_; }
  const SinkSpec& sink() const { return sink_; }
  /// That of its timestampSpec, if it has one.
  const std::optional<TimeColumn>& time_column() const { return time_column_; }

  /// The same label and text always give the same rows.
  StreamRows read(const LogLabel& label, std::string_view text, WorkerPool& pool) const;

 private:
  DataSchema make_schema(const std::optional<TimeColumn>& time_column) const;
  std::shared_ptr<const StreamParser> parser_for(const LogLabel& label) const;

  std::string datasource_;
  std::string json_;
  PushTuning tuning_;
  SinkSpec sink_;
  std::optional<TimeColumn> time_column_;

  mutable std::mutex mutex_;
  mutable LogLabel parsed_last_;  // Batches nearly always come as the one before did.
  mutable std::shared_ptr<const StreamParser> parser_;
};

}  // namespace ogham
