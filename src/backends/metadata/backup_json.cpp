#include <memory>
#include <string>
#include <utility>

#include <boost/json.hpp>

#include "backends/metadata/backup_store.h"
#include "backends/metadata/columns_json.h"
#include "backends/metadata/partitioning_json.h"
#include "base/error.h"
#include "base/hash.h"

// What the metadata store keeps as JSON is text here, and so comes back byte for byte.

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::int64_t kBackupFormat = 1;

template <typename T>
T field(const json::value& object, std::string_view name) {
  return json::value_to<T>(object.at(name));
}

json::object segment_json(const SegmentRecord& segment) {
  json::object described = {
      {"dataSource", segment.id.datasource}, {"start", segment.id.interval.start},
      {"end", segment.id.interval.end},      {"version", segment.id.version},
      {"partition", segment.id.partition},   {"corePartitions", segment.core_partitions},
      {"publication", segment.publication}};
  if (!segment.file) return described;
  described["file"] = {
      {"size", segment.file->size_bytes},
      {"hash", segment.file->hash},
      {"rows", segment.rows},
      {"columns", format_columns(*segment.fields)},
      {"metrics", segment.metrics},
      {"partitioning", segment.partitioning ? format_partitioning(*segment.partitioning) : ""}};
  return described;
}

SegmentRecord read_segment(const json::value& given) {
  SegmentRecord segment = {.id = {.datasource = field<std::string>(given, "dataSource"),
                                  .interval = {.start = field<Millis>(given, "start"),
                                               .end = field<Millis>(given, "end")},
                                  .version = field<Millis>(given, "version"),
                                  .partition = field<std::uint32_t>(given, "partition")},
                           .core_partitions = field<std::uint32_t>(given, "corePartitions"),
                           .publication = field<ChangeId>(given, "publication")};
  const json::value* file = given.as_object().if_contains("file");
  if (file == nullptr) return segment;
  segment.file = {.size_bytes = field<std::uint64_t>(*file, "size"),
                  .hash = field<std::uint64_t>(*file, "hash")};
  segment.rows = field<std::uint64_t>(*file, "rows");
  segment.fields = std::make_shared<const std::vector<Field>>(
      parse_columns(field<std::string>(*file, "columns")));
  segment.metrics = field<std::uint32_t>(*file, "metrics");
  if (const auto text = field<std::string>(*file, "partitioning"); !text.empty()) {
    segment.partitioning = parse_partitioning(text);
  }
  return segment;
}

json::object stream_json(const StreamRecord& stream) {
  return {{"id", stream.id},
          {"dataSource", stream.datasource},
          {"owner", stream.owner},
          {"positions", json::value_from(stream.positions)},
          {"state", stream.state},
          {"processed", stream.counts.processed},
          {"processedWithError", stream.counts.processed_with_error},
          {"thrownAway", stream.counts.thrown_away},
          {"unparseable", stream.counts.unparseable},
          {"bytes", stream.counts.bytes}};
}

StreamRecord read_stream(const json::value& given) {
  return {.id = field<std::string>(given, "id"),
          .datasource = field<std::string>(given, "dataSource"),
          .owner = field<std::string>(given, "owner"),
          .positions = field<Positions>(given, "positions"),
          .state = field<std::string>(given, "state"),
          .counts = {.processed = field<std::uint64_t>(given, "processed"),
                     .processed_with_error = field<std::uint64_t>(given, "processedWithError"),
                     .thrown_away = field<std::uint64_t>(given, "thrownAway"),
                     .unparseable = field<std::uint64_t>(given, "unparseable"),
                     .bytes = field<std::uint64_t>(given, "bytes")}};
}

json::object lookup_json(const LookupRecord& lookup) {
  return {{"tier", lookup.tier},
          {"name", lookup.name},
          {"version", lookup.version},
          {"spec", lookup.spec_json}};
}

LookupRecord read_lookup(const json::value& given) {
  return {.tier = field<std::string>(given, "tier"),
          .name = field<std::string>(given, "name"),
          .version = field<std::string>(given, "version"),
          .spec_json = field<std::string>(given, "spec")};
}

json::array list_json(const auto& records, const auto& describe) {
  json::array list;
  for (const auto& record : records) list.push_back(describe(record));
  return list;
}

Backup read_contents(const json::value& contents) {
  Backup backup = {.made_at = field<Millis>(contents, "madeAt"),
                   .settings = field<decltype(Backup::settings)>(contents, "settings")};
  for (const json::value& one : contents.at("segments").as_array()) {
    backup.segments.push_back(read_segment(one));
  }
  for (const json::value& one : contents.at("streams").as_array()) {
    backup.streams.push_back(read_stream(one));
  }
  for (const json::value& one : contents.at("lookups").as_array()) {
    backup.lookups.push_back(read_lookup(one));
  }
  return backup;
}

}  // namespace

// Two lines: the format with the hash of the second, and the contents.
std::string format_backup(const Backup& backup) {
  const std::string contents =
      json::serialize(json::object{{"madeAt", backup.made_at},
                                   {"segments", list_json(backup.segments, segment_json)},
                                   {"streams", list_json(backup.streams, stream_json)},
                                   {"lookups", list_json(backup.lookups, lookup_json)},
                                   {"settings", json::value_from(backup.settings)}}) +
      '\n';
  const json::object head = {{"oghamBackup", kBackupFormat}, {"hash", hash_bytes(contents)}};
  return json::serialize(head) + '\n' + contents;
}

Backup parse_backup(std::string_view json) {
  const std::string_view first_line = json.substr(0, json.find('\n') + 1);
  const std::string_view contents = json.substr(first_line.size());
  try {
    const json::value head = json::parse(first_line);
    if (const auto format = field<std::int64_t>(head, "oghamBackup"); format != kBackupFormat) {
      fail(ErrorKind::kUnsupported,
           "The backup has format {}, and this Ogham reads only {}. Use a newer Ogham.", format,
           kBackupFormat);
    }
    if (field<std::uint64_t>(head, "hash") != hash_bytes(contents)) {
      fail(ErrorKind::kCorrupt, "The backup's manifest is damaged: its checksum does not match.");
    }
    return read_contents(json::parse(contents, {}, {.allow_invalid_utf8 = true}));
  } catch (const boost::system::system_error& error) {
    fail(ErrorKind::kCorrupt, "The backup's manifest is damaged: {}.", error.code().message());
  }
}

}  // namespace ogham
