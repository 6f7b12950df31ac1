#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/records.h"
#include "base/row_counts.h"

// What the metadata store holds of streams, as plain values.

namespace ogham {

/// For each part of a stream, such as a Kafka partition or a log, the next position to read.
using Positions = std::map<std::string, std::int64_t>;

/// The owner of a pushed stream that has no log. It is stored.
constexpr std::string_view kNoOwner = "nobody";

/// A source of rows for a datasource: a supervisor's topics, or the log of what is pushed.
struct StreamRecord {
  std::string id;  // At most 255 bytes.
  std::string datasource;
  /// Only calls that bear this may write to it. Empty if running tasks may.
  std::string owner;
  // These three change in the transaction that publishes a sequence.
  Positions positions;
  std::string state;  // Whatever else its source must remember.
  RowCounts counts;
};

enum class SequenceState : std::uint8_t { kOpen, kClosed, kPublished, kAbandoned };

struct SequenceRecord {
  SequenceId id = 0;
  std::string stream;
  /// The replicas that read the same parts share a lane, and count its sequences alike.
  std::string lane;
  std::int64_t number = 0;
  SequenceState state = SequenceState::kOpen;
  Positions start;
  Positions end;  // Of the same parts, once it is closed.
  ChangeId publication = 0;
};

/// The times whose rows a sequence keeps in one segment. Those of a sequence never overlap.
struct Slot {
  std::uint32_t number = 0;
  Interval rows;
};

/// A slot's rows, in deep storage.
struct SlotFile {
  std::uint32_t slot = 0;
  StoredFile file;
  std::uint64_t rows = 0;
  std::vector<Field> fields;
  std::uint32_t metrics = 0;  // How many of the last fields are not dimensions.
};

/// A row of a stream that was not stored, or not all of it. Its position identifies it.
struct RejectedRow {
  enum class Fate : std::uint8_t { kProcessedWithError, kThrownAway, kUnparseable };

  std::string stream;  // These two are set by the store.
  std::string datasource;
  std::string part;
  std::int64_t position = 0;
  std::int64_t line = 0;  // Within the record or the batch, counted from 1.
  Millis seen_at = 0;
  Fate fate = Fate::kUnparseable;
  std::string cause;
  std::string input;  // An excerpt.

  /// As a task's report names the counts.
  std::string_view fate_name() const {
    constexpr std::array kNames = {"processedWithError", "thrownAway", "unparseable"};
    return kNames.at(static_cast<std::size_t>(fate));
  }
};

}  // namespace ogham
