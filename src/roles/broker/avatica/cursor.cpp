#include "roles/broker/avatica/cursor.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/calendar.h"
#include "expr/conversion.h"

namespace ogham::avatica {
namespace {

constexpr std::size_t kFrameBytes = std::size_t{8} << 20;  // A frame ends soon after this.

/// The driver takes a time as the milliseconds on a clock in the query's zone, and a date as days.
Vector for_driver(const Vector& column, const TimeZone& zone) {
  const Type type = column.type();
  if (!is_time({type.kind})) return column;
  const Vector times = column.flatten();
  if (type.is_array()) return times.with_type({TypeKind::kLong, type.array_depth});
  if (times.is_multi_value()) {
    fail(ErrorKind::kUnsupported, "JDBC cannot give several times in one value. Use UNNEST.");
  }
  Vector numbers = Vector::flat(kLongType, times.size());
  std::ranges::copy(times.nulls(), numbers.mutable_nulls().begin());
  for (std::size_t row = 0; row < times.size(); ++row) {
    const Millis local = numbers.nulls()[row] != 0 ? 0 : zone.to_local(times.values<Millis>()[row]);
    numbers.mutable_values<std::int64_t>()[row] =
        type == kDateType ? floor_div(local, kMillisPerDay) : local;
  }
  return numbers;
}

}  // namespace

Cursor::Cursor(Broker& broker, SqlRequest request)
    : request_(std::move(request)), query_(broker, request_.options, request_.query) {}

const std::string& Cursor::frame(std::uint64_t offset, std::size_t rows_max) {
  if (rows_ && offset == frame_start_) return frame_;  // Its reply may have been lost.
  if (offset != frame_end_) {
    fail(ErrorKind::kInvalidInput, "The next row of this result is {}, not {}.", frame_end_,
         offset);
  }
  const auto next_frame = [&] {
    if (!rows_) start();
    write_frame(rows_max);
  };
  const auto rewind = [&] {
    if (offset > 0) return false;
    rows_.reset();
    return true;
  };
  query_.work(next_frame, rewind);
  since_frame_ = {};
  return frame_;
}

bool Cursor::is_abandoned(Millis idle_max) const {
  const Millis timeout = request_.options.timeout;
  return since_frame_.millis() > idle_max || (timeout > 0 && since_start_.millis() > timeout);
}

void Cursor::start() {
  Plan plan = plan_request(request_, query_);
  fields_ = plan.fields;
  rows_ = query_.run(std::move(plan));
  pending_ = rows_->next();
}

Batch Cursor::take_rows(std::size_t most) {
  Batch taken = *std::move(pending_);
  if (taken.rows > most) {
    pending_ = taken.take(Rows::range(most, taken.rows - most));
    taken = taken.take(Rows::range(0, most));
  } else {
    pending_ = rows_->next();
  }
  for (Vector& column : taken.columns) column = for_driver(column, request_.result.time_zone);
  return taken;
}

void Cursor::write_frame(std::size_t rows_max) {
  ResultWriter writer(fields_, {.format = ResultFormat::kArray, .stringify_arrays = false});
  std::string text;
  std::size_t rows = 0;
  writer.start(text);
  while (pending_ && rows < rows_max && text.size() < kFrameBytes) {
    query_.cancellation().check();
    const Batch batch = take_rows(rows_max - rows);
    writer.write(batch, text);
    rows += batch.rows;
  }
  writer.finish(text);
  frame_start_ = std::exchange(frame_end_, frame_end_ + rows);
  frame_ = fmt::format(R"({{"offset":{},"done":{},"rows":{}}})", frame_start_, is_done(), text);
}

}  // namespace ogham::avatica
