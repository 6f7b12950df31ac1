#include "roles/stored_lookups.h"

#include <utility>

#include <boost/json/value.hpp>

#include "backends/metadata/lookup_store.h"
#include "formats/json_field.h"

namespace ogham {

LookupEntries read_lookup_spec(const JsonField& spec) {
  const JsonField factory = spec["lookupExtractorFactory"].required();
  if (factory["type"].text() != "map") factory["type"].unsupported("map");
  const JsonField map = factory["map"].required();
  LookupEntries entries;
  for (std::string& key : map.field_names()) {
    const JsonField value = map[key];
    entries.emplace_back(std::move(key),
                         value.is_null() ? std::nullopt : std::optional(value.scalar_text()));
  }
  return entries;
}

std::shared_ptr<const Lookup> load_lookup(std::string_view spec_json) {
  const boost::json::value spec = parse_json(spec_json, "A stored lookup");
  return Lookup::make(read_lookup_spec(JsonField(&spec, "")));
}

std::optional<std::string> stored_lookup_spec(MetadataStore& metadata, std::string_view name) {
  return LookupStore(metadata).find(kLookupTier, name).transform([](LookupRecord&& found) {
    return std::move(found).spec_json;
  });
}

FetchedLookups::FetchedLookups(MetadataStore& metadata)
    : fetch_spec_(std::bind_front(stored_lookup_spec, std::ref(metadata))) {}

FetchedLookups::FetchedLookups(OverlordCaller call_overlord)
    : fetch_spec_([call = std::move(call_overlord)](std::string_view name) {
        return std::get<LookupBrief>(call({.request = FetchLookup{std::string(name)}})).spec_json;
      }) {}

std::shared_ptr<const Lookup> FetchedLookups::find_lookup(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = fetched_.find(name); known != fetched_.end()) return known->second;
  const std::optional<std::string> spec = fetch_spec_(name);
  return spec ? fetched_.emplace(name, load_lookup(*spec)).first->second : nullptr;
}

}  // namespace ogham
