
#include "backends/metadata/stream_store.h"
#include "roles/broker/sys/table.h"

namespace ogham {
namespace {

std::generator<RejectedRow> rejected_rows(const ClusterFacts& facts) {
  for (RejectedRow& row : StreamStore(facts.metadata).rejected_rows()) {
    if (facts.caller.may_read(row.datasource)) co_yield std::move(row);
  }
}

}  // namespace

SystemTable rejected_rows_table() {
  using Row = RejectedRow;
  return SystemTableOf<Row>::make(
      "rejected_rows", rejected_rows,
      {
          {"datasource", kStringType, [](const Row& row) -> Value { return row.datasource; }},
          {"stream", kStringType, [](const Row& row) -> Value { return row.stream; }},
          {"part", kStringType, [](const Row& row) -> Value { return row.part; }},
          {"position", kLongType, [](const Row& row) { return long_cell(row.position); }},
          {"line", kLongType, [](const Row& row) { return long_cell(row.line); }},
          {"seen_at", kTimestampType, [](const Row& row) { return long_cell(row.seen_at); }},
          {"fate", kStringType,
           [](const Row& row) -> Value { return std::string(row.fate_name()); }},
          {"cause", kStringType, [](const Row& row) -> Value { return row.cause; }},
          {"input", kStringType, [](const Row& row) -> Value { return row.input; }},
      });
}

}  // namespace ogham
