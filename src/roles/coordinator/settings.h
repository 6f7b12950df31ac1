#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "roles/coordinator/cluster_state.h"

// What the Coordinator keeps in the metadata store, beside the rules.

namespace ogham {

/// Druid's dynamic configuration, as far as it means anything here.
struct DynamicConfig {
  bool paused = false;
  std::set<std::string> decommissioning;  // Addresses.
  std::uint32_t queue_max = 500;          // Orders to one server at a time.
  std::uint32_t moves_max = 5000;         // Under way at a time.
};

/// Fields that `json` leaves out keep their values in `config`. Throws kInvalidInput or
/// kUnsupported, naming the field.
DynamicConfig parse_dynamic_config(std::string_view json, DynamicConfig config);
std::string format_dynamic_config(const DynamicConfig& config);

struct StoredSettings {
  DynamicConfig config;
  std::vector<KnownServer> servers;
};

StoredSettings read_settings(MetadataStore& metadata);
void save_dynamic_config(MetadataStore& metadata, const Epoch& epoch, const DynamicConfig& config);
void save_known_servers(MetadataStore& metadata, const Epoch& epoch,
                        std::span<const KnownServer> servers);

}  // namespace ogham
