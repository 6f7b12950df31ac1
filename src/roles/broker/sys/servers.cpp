#include "base/time_text.h"
#include "net/addresses.h"
#include "roles/broker/sys/table.h"

namespace ogham {
namespace {

/// One role of one process.
struct ServerRow {
  MemberNotice member;
  std::string type;
  const HistoricalNotice* historical = nullptr;
  std::optional<std::int64_t> is_leader;

  Value historical_bytes(std::uint64_t HistoricalNotice::* size) const {
    return long_cell(historical != nullptr ? historical->*size : 0);
  }
};

std::generator<ServerRow> server_rows(const ClusterFacts& facts) {
  facts.caller.check_monitor();
  for (const MemberNotice& member : facts.directory.members()) {
    for (const std::string& role : member.roles) {
      ServerRow row = {.member = member, .type = role};
      std::ranges::replace(row.type, '-', '_');
      const auto historical = facts.historicals->find(member.address);
      if (role == "historical" && historical != facts.historicals->end()) {
        row.historical = &historical->second.notice;
      }
      if (role == "coordinator" || role == "overlord") {
        const Leader office = role == "overlord" ? Leader::kOverlord : Leader::kCoordinator;
        row.is_leader = facts.directory.leader(office) == member.address ? 1 : 0;
      }
      co_yield std::move(row);
    }
  }
}

}  // namespace

SystemTable servers_table() {
  using Row = ServerRow;
  const auto current_size = [](const Row& row) {
    return row.historical_bytes(&HistoricalNotice::used_bytes);
  };
  return SystemTableOf<Row>::make(
      "servers", server_rows,
      {
          {"server", kStringType, [](const Row& row) -> Value { return row.member.address; }},
          {"host", kStringType,
           [](const Row& row) -> Value { return host_of(row.member.address); }},
          {"plaintext_port", kLongType,
           [](const Row& row) { return long_cell(port_of(row.member.address)); }},
          {"tls_port", kLongType, [](const Row& /*row*/) { return long_cell(-1); }},
          {"server_type", kStringType, [](const Row& row) -> Value { return row.type; }},
          {"tier", kStringType,
           [](const Row& row) {
             return row.historical != nullptr ? Value(row.historical->tier) : Value();
           }},
          {"curr_size", kLongType, current_size},
          {"max_size", kLongType,
           [](const Row& row) { return row.historical_bytes(&HistoricalNotice::capacity_bytes); }},
          {"is_leader", kLongType, [](const Row& row) { return cell_or_null(row.is_leader); }},
          {"start_time", kStringType,
           [](const Row& row) -> Value { return format_iso_time(row.member.started_at); }},
          {"version", kStringType, [](const Row& row) -> Value { return row.member.version; }},
          {"build_revision", kStringType, [](const Row& /*row*/) { return Value(); }},
          {"labels", kStringType, [](const Row& /*row*/) { return Value(); }},
          {"available_processors", kLongType,
           [](const Row& row) { return long_cell(row.member.threads); }},
          {"total_memory", kLongType,
           [](const Row& row) { return long_cell(row.member.memory_bytes); }},
          // Druid's name for curr_size in its manual, though not in its clients.
          {"current_size", kLongType, current_size},
      });
}

}  // namespace ogham
