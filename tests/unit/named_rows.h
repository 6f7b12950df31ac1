#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "ingest/live/stream_parser.h"
#include "segment/segment.h"

// Rows whose columns differ from one to the next, for tests of streams.

namespace ogham {

/// Without its NULLs. Several values are joined by bars.
using NamedRow = std::map<std::string, Value>;
using NamedRows = std::vector<NamedRow>;

inline void set_column(std::span<NamedRow> rows, const std::string& name, const Vector& column) {
  const Vector flat = column.flatten();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Value value;
    if (!flat.is_multi_value()) {
      value = flat.value_at(row);
    } else {
      for (std::size_t at = flat.offsets()[row]; at < flat.offsets()[row + 1]; ++at) {
        const Value item = flat.elements().value_at(at);
        value = is_null(value) ? item
                               : std::get<std::string>(value) + "|" + std::get<std::string>(item);
      }
    }
    if (!is_null(value)) rows[row][name] = value;
  }
}

inline NamedRows named_rows(const StreamRows& parsed) {
  NamedRows rows;
  for (const StreamRows::Part& part : parsed.parts) {
    rows.resize(rows.size() + part.batch.rows);
    for (std::size_t column = 0; column < part.columns.size(); ++column) {
      set_column(std::span(rows).last(part.batch.rows), part.columns[column].field.name,
                 part.batch.columns[column]);
    }
  }
  return rows;
}

inline NamedRows named_rows(const Segment& segment) {
  NamedRows rows(segment.row_count());
  for (const Field& field : segment.fields())
    set_column(rows, field.name,
               segment.find_column(field.name)->read(Rows::range(0, rows.size())));
  return rows;
}

/// The time is in `__time`, every other field is discovered with its type, and nothing rolls up.
inline DataSchema discovering_schema() {
  const std::string time(kTimeColumn);
  return {
      .rows = {.time_field = time,
               .discovers = true,
               .discovers_types = true,
               .not_discovered = {time}},
      .sink = {.columns = {{.field = {.name = time, .type = kTimestampType}}}, .rollup = false}};
}

/// One message for each text, at positions from 0.
inline std::vector<StreamMessage> messages_of(const std::vector<std::string>& texts) {
  std::vector<StreamMessage> messages;
  messages.reserve(texts.size());
  for (const std::string& text : texts)
    messages.push_back({.part = "p", .position = std::ssize(messages), .text = text});
  return messages;
}

}  // namespace ogham
