#pragma once

#include <memory>

#include "backends/metadata/sql_connection.h"
#include "base/file.h"
#include "cli/config.h"
#include "ingest/file_access.h"

// The backends that a configuration chooses.

namespace ogham {

/// Throws kConflict if it is in use. The system releases the lock however the process ends.
File lock_data_dir(const std::string& folder);

std::unique_ptr<Coordination> open_coordination(const Config& config);
std::unique_ptr<SqlConnection> open_database(const Config& config);
std::unique_ptr<DeepStorage> open_deep_storage(const Config& config);
/// For a Peon, whose MiddleManager has opened it.
std::unique_ptr<DeepStorage> reopen_deep_storage(const Config& config);
/// Null for none.
std::unique_ptr<ResultCache> open_result_cache(const Config& config);

FileAccess file_access_of(const Config& config);

}  // namespace ogham
