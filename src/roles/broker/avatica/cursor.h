#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "roles/broker/broker_query.h"
#include "roles/broker/sql_request.h"

namespace ogham::avatica {

/// A running query whose rows are taken a frame at a time. For one thread at a time.
class Cursor {
 public:
  Cursor(Broker& broker, SqlRequest request);

  /// Any thread may call this.
  void cancel() { query_.cancellation().cancel(); }

  /// Avatica's frame, in JSON, of the rows from `offset`, which is where the last frame started or
  /// ended. The first one runs the query.
  const std::string& frame(std::uint64_t offset, std::size_t rows_max);

  /// These two are as of the last frame.
  const std::vector<Field>& fields() const { return fields_; }
  bool is_done() const { return rows_ && !pending_; }

  /// Whether the query's time is up, or its last frame was taken longer ago than this.
  bool is_abandoned(Millis idle_max) const;

 private:
  void start();
  void write_frame(std::size_t rows_max);
  Batch take_rows(std::size_t most);

  SqlRequest request_;
  BrokerQuery query_;
  std::vector<Field> fields_;
  std::unique_ptr<BatchStream> rows_;
  std::optional<Batch> pending_;  // Read ahead, so that the last frame can say that it is.
  Stopwatch since_start_;
  Stopwatch since_frame_;
  std::string frame_;
  std::uint64_t frame_start_ = 0;
  std::uint64_t frame_end_ = 0;
};

}  // namespace ogham::avatica
