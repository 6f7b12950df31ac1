#include <ranges>
#include <set>

#include <boost/json/array.hpp>
#include <boost/json/serialize.hpp>

#include "backends/metadata/partitioning_json.h"
#include "base/time_text.h"
#include "roles/broker/sys/table.h"

namespace ogham {
namespace {

struct SegmentRow {
  const SegmentId& id;
  const SegmentRecord* used;  // Null for one that is retired, but still on a server.
  bool overshadowed = false;
  std::size_t replicas_wanted = 0;
  const SegmentLocations& locations;

  std::size_t historicals() const { return locations.servers_of(id).size(); }
  std::size_t nodes() const {
    return used != nullptr ? locations.live_servers_of(*used).size() : 0;
  }
  std::size_t replicas() const { return historicals() > 0 ? historicals() : nodes(); }
  bool has_file() const { return used != nullptr && used->file; }
};

struct ServedRow {
  const std::string& server;
  const SegmentId& id;
};

/// By any used segments, due or not.
std::vector<bool> overshadowed_among(std::span<const SegmentRecord> segments) {
  std::vector<bool> flags(segments.size());
  for (const std::uint32_t entry : timeline_of(segments).overshadowed()) flags[entry] = true;
  return flags;
}

std::size_t replicas_wanted(const Rule& rule, const Historicals& historicals) {
  if (rule.action == Rule::Action::kBroadcast) return historicals.size();
  return rule.action == Rule::Action::kLoad ? rule.total_replicas() : 0;
}

std::generator<ServedRow> served_rows(const ClusterFacts& facts) {
  for (const auto& [address, server] : *facts.historicals) {
    std::vector<const SegmentId*> ids;
    for (const auto& page : server.pages) {
      for (const SegmentId& id : page->segments) {
        if (facts.caller.may_read(id.datasource)) ids.push_back(&id);
      }
    }
    // A segment that moves between pages can be seen on both.
    const auto pointee = [](const SegmentId* id) -> const SegmentId& { return *id; };
    std::ranges::sort(ids, {}, pointee);
    ids.erase(std::ranges::unique(ids, {}, pointee).begin(), ids.end());
    for (const SegmentId* id : ids) co_yield {.server = address, .id = *id};
  }
}

std::set<SegmentId> served_but_not_used(const ClusterFacts& facts) {
  std::set<SegmentId> ids;
  for (const auto& [address, server] : *facts.historicals) {
    for (const auto& page : server.pages) {
      for (const SegmentId& id : page->segments) {
        if (facts.view->find(id) == nullptr && facts.caller.may_read(id.datasource)) ids.insert(id);
      }
    }
  }
  return ids;
}

std::generator<SegmentRow> segment_rows(const ClusterFacts& facts) {
  for (const auto& [datasource, table] : facts.view->tables) {
    if (!facts.caller.may_read(datasource)) continue;
    const RulesInForce rules(*facts.rules, datasource, current_time());
    for (const auto& block : table->blocks()) {
      const std::vector<bool> overshadowed = overshadowed_among(block->segments());
      for (std::size_t place = 0; place < overshadowed.size(); ++place) {
        const SegmentRecord& segment = block->segments()[place];
        const Rule& rule = rules.rule_for(segment.id.interval);
        co_yield {.id = segment.id,
                  .used = &segment,
                  .overshadowed = overshadowed[place],
                  .replicas_wanted = segment.file ? replicas_wanted(rule, *facts.historicals) : 0,
                  .locations = facts.locations};
      }
    }
  }
  for (const SegmentId& id : served_but_not_used(facts)) {
    co_yield {.id = id, .used = nullptr, .locations = facts.locations};
  }
}

Value names_json(const SegmentRow& row, std::span<const Field> (*part)(const SegmentRecord&)) {
  if (row.used == nullptr || !row.used->fields) return {};
  boost::json::array names;
  for (const Field& field : part(*row.used)) names.emplace_back(field.name);
  return boost::json::serialize(names);
}

}  // namespace

SystemTable segments_table() {
  using Row = SegmentRow;
  SystemTable table = SystemTableOf<Row>::make(
      "segments", segment_rows,
      {
          {"segment_id", kStringType, [](const Row& row) -> Value { return row.id.to_string(); }},
          {"datasource", kStringType, [](const Row& row) -> Value { return row.id.datasource; }},
          {"start", kStringType,
           [](const Row& row) -> Value { return format_iso_time(row.id.interval.start); }},
          {"end", kStringType,
           [](const Row& row) -> Value { return format_iso_time(row.id.interval.end); }},
          {"size", kLongType,
           [](const Row& row) {
             return long_cell(row.has_file() ? row.used->file->size_bytes : 0);
           }},
          {"version", kStringType,
           [](const Row& row) -> Value { return format_iso_time(row.id.version); }},
          {"partition_num", kLongType, [](const Row& row) { return long_cell(row.id.partition); }},
          {"num_replicas", kLongType, [](const Row& row) { return long_cell(row.replicas()); }},
          {"num_rows", kLongType,
           [](const Row& row) { return long_cell(row.used != nullptr ? row.used->rows : 0); }},
          {"is_active", kLongType,
           [](const Row& row) { return long_cell(row.used != nullptr && !row.overshadowed); }},
          {"is_published", kLongType,
           [](const Row& row) {
             return long_cell(row.used != nullptr && !row.used->is_pending());
           }},
          {"is_available", kLongType, [](const Row& row) { return long_cell(row.replicas() > 0); }},
          {"is_realtime", kLongType,
           [](const Row& row) { return long_cell(row.nodes() > 0 && row.historicals() == 0); }},
          {"is_overshadowed", kLongType,
           [](const Row& row) { return long_cell(row.overshadowed); }},
          {"shard_spec", kStringType,
           [](const Row& row) {
             return row.used != nullptr ? Value(shard_spec_json(*row.used)) : Value();
           }},
          {"dimensions", kStringType,
           [](const Row& row) { return names_json(row, dimensions_of); }},
          {"metrics", kStringType, [](const Row& row) { return names_json(row, metrics_of); }},
          {"last_compaction_state", kStringType, [](const Row& /*row*/) { return Value(); }},
          {"replication_factor", kLongType,
           [](const Row& row) { return long_cell(row.replicas_wanted); }},
      });
  table.grows_with_segments = true;
  return table;
}

SystemTable server_segments_table() {
  using Row = ServedRow;
  SystemTable table = SystemTableOf<Row>::make(
      "server_segments", served_rows,
      {
          {"server", kStringType, [](const Row& row) -> Value { return row.server; }},
          {"segment_id", kStringType, [](const Row& row) -> Value { return row.id.to_string(); }},
      });
  table.grows_with_segments = true;
  return table;
}

}  // namespace ogham
