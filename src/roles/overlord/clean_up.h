#pragma once

#include <string>

#include "backends/metadata/metadata_store.h"
#include "backends/storage/deep_storage.h"
#include "roles/overlord/upkeep.h"

namespace ogham {

/// One pass over all that has outlived its time, in the metadata store and in deep storage. It may
/// be cut short anywhere: the next pass does the rest.
void clean_up(const Epoch& epoch, const Upkeep& upkeep, MetadataStore& metadata,
              DeepStorage& storage, const std::string& scratch_folder);

}  // namespace ogham
