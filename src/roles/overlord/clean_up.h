#pragma once

#include <string>

#include "backends/metadata/metadata_store.h"
#include "backends/storage/deep_storage.h"
#include "roles/overlord/upkeep.h"

namespace ogham {

/// Leaves a file in deep storage that names this installation. Returns whether it is the only one:
/// otherwise the metadata store may be a new one, or the wrong one, and not know the files.
bool claim_storage(const Epoch& epoch, MetadataStore& metadata, DeepStorage& storage,
                   const std::string& scratch_folder);

/// One pass over all that has outlived its time, in the metadata store and in deep storage. It may
/// be cut short anywhere: the next pass does the rest.
void clean_up(const Epoch& epoch, const Upkeep& upkeep, MetadataStore& metadata,
              DeepStorage& storage, const std::string& scratch_folder);

}  // namespace ogham
