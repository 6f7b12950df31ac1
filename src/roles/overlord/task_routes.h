#pragma once

#include <string>

#include <boost/json/fwd.hpp>

#include "backends/metadata/metadata_store.h"
#include "backends/storage/deep_storage.h"
#include "ingest/file_access.h"
#include "net/routes.h"
#include "protocol/transport.h"
#include "roles/overlord/overlord.h"
#include "roles/uploads.h"

namespace ogham {

/// What the routes use beside the Overlord. They may wait for a worker or for deep storage, on the
/// thread of their request. All of it outlives them.
struct OverlordSurroundings {
  MetadataStore& metadata;
  Notices notices;
  Transport& transport;
  DeepStorage& storage;
  Uploads& uploads;
  std::string scratch_folder;
  FileAccess access;
};

/// Druid's API under /druid/indexer, and what else the Overlord answers. `overlord` outlives the
/// routes.
Routes overlord_routes(Overlord& overlord, const OverlordSurroundings& around);

// Its parts.

void reply_json(HttpExchange& exchange, const boost::json::value& body);

/// Returns its id, which the audit log gets too. The caller's rights have been checked.
std::string submit_task(HttpExchange& exchange, Overlord& overlord, std::string_view spec_json);

void add_lifecycle_routes(Routes& routes, Overlord& overlord, const OverlordSurroundings& around);
void add_compaction_routes(Routes& routes, Compactor& compactor);
void add_list_routes(Routes& routes, MetadataStore& metadata);
void add_worker_routes(Routes& routes, Overlord& overlord, const OverlordSurroundings& around);

/// POST /druid/indexer/v1/sampler.
void add_sampler_route(Routes& routes, const OverlordSurroundings& around);

/// POST /ogham/v1/infer.
void add_infer_route(Routes& routes, const OverlordSurroundings& around);

/// POST /druid/v2/sql/task.
void add_sql_task_route(Routes& routes, Overlord& overlord, MetadataStore& metadata);

}  // namespace ogham
