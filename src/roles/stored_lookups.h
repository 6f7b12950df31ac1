#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "expr/lookup.h"
#include "protocol/task_calls.h"

namespace ogham {

class JsonField;
class MetadataStore;

/// The tier to which every server belongs.
constexpr std::string_view kLookupTier = "__default";

/// The map in Druid's spec of a lookup. Throws kInvalidInput or kUnsupported, naming the field.
LookupEntries read_lookup_spec(const JsonField& spec);
std::shared_ptr<const Lookup> load_lookup(std::string_view spec_json);

/// Empty if servers have no such lookup.
std::optional<std::string> stored_lookup_spec(MetadataStore& metadata, std::string_view name);

/// The lookups of a task, each as it was when the task first named it. Thread-safe.
class FetchedLookups final : public Lookups {
 public:
  explicit FetchedLookups(MetadataStore& metadata);
  explicit FetchedLookups(OverlordCaller call_overlord);

  std::shared_ptr<const Lookup> find_lookup(std::string_view name) const override;

 private:
  std::function<std::optional<std::string>(std::string_view name)> fetch_spec_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Lookup>, std::less<>> fetched_;
};

}  // namespace ogham
