#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backends/metadata/stream_records.h"

namespace ogham {

/// What became of a batch. Keys and bodies are known by their hashes.
struct Receipt {
  std::uint64_t key = 0;
  std::uint64_t text = 0;
  std::int64_t position = 0;
  RowCounts counts;
};

/// The receipts of the latest batches that had idempotency keys.
class Receipts {
 public:
  /// Valid until the next change.
  const Receipt* find(std::uint64_t key) const;
  void add(const Receipt& receipt);
  void keep_latest(std::size_t count);

  /// The oldest first.
  const std::deque<Receipt>& all() const { return receipts_; }

 private:
  std::deque<Receipt> receipts_;
  std::uint64_t forgotten_ = 0;
  std::unordered_map<std::uint64_t, std::uint64_t> numbers_;  // By key; counts the forgotten too.
};

/// What a log must remember of the files that it has dropped. It is published with each of them, as
/// the stream's state.
struct PushState {
  std::int64_t next_file = 0;  // Also the number of its sequence.
  std::string spec_json;
  Receipts receipts;
};

std::string encode_state(const PushState& state);
/// Empty text is the state of a new stream.
PushState decode_state(std::string_view json);

}  // namespace ogham
