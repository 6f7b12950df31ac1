#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/metadata/metadata_store.h"
#include "timeline/rules.h"

// Retention rules in Druid's JSON, which is also how the metadata store keeps them.

namespace ogham {

/// Reads a list of rules. Throws kInvalidInput or kUnsupported, naming the field.
std::vector<Rule> parse_rules(std::string_view json);
std::string format_rules(std::span<const Rule> rules);

/// Always has the default rules.
RuleBook read_rules(MetadataStore& metadata);
void save_rules(MetadataStore& metadata, const Epoch& epoch, std::string_view datasource,
                std::span<const Rule> rules);

}  // namespace ogham
