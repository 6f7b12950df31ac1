#pragma once

#include "backends/metadata/sql_connection.h"

namespace ogham {

/// Creates the tables, or brings them up to date. Throws kUnsupported, and changes nothing, if a
/// newer Ogham has written them.
void migrate(SqlConnection& connection);

}  // namespace ogham
