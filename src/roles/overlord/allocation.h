#pragma once

#include "backends/metadata/metadata_store.h"
#include "protocol/task_calls.h"
#include "roles/overlord/schedule.h"
#include "timeline/timeline.h"

namespace ogham {

/// Chooses the chunks and ids for one task, which holds its lock. Nobody else changes what the
/// task can touch, so one reading of the timeline serves it throughout.
class ChunkChooser {
 public:
  ChunkChooser(MetadataStore& metadata, const ActiveTask& task);

  ChunkGrant choose(const ChooseChunk& request) const;

 private:
  MetadataStore& metadata_;
  std::string datasource_;
  Millis version_;
  std::optional<Timeline> existing_;  // Only for an append.
};

}  // namespace ogham
