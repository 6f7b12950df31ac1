#pragma once

#include <functional>

#include "backends/metadata/metadata_store.h"
#include "base/error.h"

namespace ogham {

/// Runs `body`. What it refuses is final only if this Overlord still leads.
inline void while_leading(MetadataStore& metadata, const Epoch& epoch,
                          const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kConflict || metadata.is_latest(epoch)) throw;
    fail(ErrorKind::kUnavailable, "Another Overlord has taken over from this one. Try again.");
  }
}

}  // namespace ogham
