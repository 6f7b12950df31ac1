#include "backends/metadata/partitioning_json.h"

#include <boost/json.hpp>

#include "backends/metadata/columns_json.h"
#include "base/error.h"
#include "base/number_text.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr json::parse_options kAnyBytes = {.allow_invalid_utf8 = true};

[[noreturn]] void fail_damaged(std::string_view why) {
  fail(ErrorKind::kCorrupt, "The metadata store holds a damaged partitioning: {}.", why);
}

json::value value_to_json(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return json::string(*text);
  if (const auto* number = std::get_if<double>(&value)) return json::string(format_double(*number));
  if (is_null(value)) return nullptr;
  return json::string(std::to_string(std::get<std::int64_t>(value)));
}

json::value key_to_json(const PartitionKey& key) {
  if (key.empty()) return nullptr;
  json::array values;
  for (const Value& value : key) values.push_back(value_to_json(value));
  return values;
}

Value parse_value(const json::value& stored, Type type) {
  if (stored.is_null()) return {};
  const std::string_view text = stored.as_string();
  if (type.storage() == Storage::kString) return std::string(text);
  if (type.storage() == Storage::kDouble) {
    if (const auto number = parse_double(text)) return *number;
  } else if (const auto whole = parse_long(text)) {
    return *whole;
  }
  fail_damaged("a bound is not a number");
}

PartitionKey parse_key(const json::value& stored, const std::vector<Field>& dimensions) {
  PartitionKey key;
  if (stored.is_null()) return key;
  for (const Field& dimension : dimensions) {
    key.push_back(parse_value(stored.at(key.size()), dimension.type));
  }
  return key;
}

std::shared_ptr<const Partitioning> parse_object(const json::value& stored) {
  const bool hashed = stored.at("type") == "hashed";
  if (hashed ? stored.at("function").as_string() != kPartitionFunction
             : stored.at("type") != "range") {
    return nullptr;
  }
  Partitioning parsed = {.dimensions = parse_columns(json::serialize(stored.at("dimensions"))),
                         .multi_value = stored.at("multiValue").as_bool()};
  if (hashed) {
    const HashBucket share = {.bucket = stored.at("bucket").to_number<std::uint32_t>(),
                              .buckets = stored.at("buckets").to_number<std::uint32_t>()};
    if (share.bucket >= share.buckets) fail_damaged("its bucket is out of range");
    parsed.share = share;
  } else {
    parsed.share = KeyRange{.start = parse_key(stored.at("start"), parsed.dimensions),
                            .end = parse_key(stored.at("end"), parsed.dimensions)};
  }
  return std::make_shared<const Partitioning>(std::move(parsed));
}

}  // namespace

std::string format_partitioning(const Partitioning& partitioning) {
  json::object stored;
  if (const auto* share = std::get_if<HashBucket>(&partitioning.share)) {
    stored = {{"type", "hashed"},
              {"function", kPartitionFunction},
              {"bucket", share->bucket},
              {"buckets", share->buckets}};
  } else {
    const auto& [start, end] = std::get<KeyRange>(partitioning.share);
    stored = {{"type", "range"}, {"start", key_to_json(start)}, {"end", key_to_json(end)}};
  }
  stored["dimensions"] = json::parse(format_columns(partitioning.dimensions), {}, kAnyBytes);
  stored["multiValue"] = partitioning.multi_value;
  return json::serialize(stored);
}

std::shared_ptr<const Partitioning> parse_partitioning(std::string_view json) {
  try {
    return parse_object(json::parse(json, {}, kAnyBytes));
  } catch (const boost::system::system_error& error) {
    fail_damaged(error.code().message());
  }
}

std::string shard_spec_json(const SegmentRecord& segment) {
  if (!segment.file) return R"({"type":"tombstone"})";
  const std::uint32_t number = segment.id.partition;
  if (!segment.partitioning) {
    return json::serialize(json::object{
        {"type", "numbered"}, {"partitionNum", number}, {"partitions", segment.core_partitions}});
  }
  json::array names;
  for (const Field& dimension : segment.partitioning->dimensions)
    names.emplace_back(dimension.name);
  if (const auto* share = std::get_if<HashBucket>(&segment.partitioning->share)) {
    return json::serialize(json::object{{"type", "hashed"},
                                        {"partitionNum", number},
                                        {"partitions", segment.core_partitions},
                                        {"bucketId", share->bucket},
                                        {"numBuckets", share->buckets},
                                        {"partitionDimensions", names},
                                        {"partitionFunction", kPartitionFunction}});
  }
  const auto& [start, end] = std::get<KeyRange>(segment.partitioning->share);
  return json::serialize(json::object{{"type", "range"},
                                      {"dimensions", names},
                                      {"start", key_to_json(start)},
                                      {"end", key_to_json(end)},
                                      {"partitionNum", number},
                                      {"numCorePartitions", segment.core_partitions}});
}

}  // namespace ogham
