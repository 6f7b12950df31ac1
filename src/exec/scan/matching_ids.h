#pragma once

#include <cstdint>
#include <optional>

#include "exec/query_context.h"
#include "exec/scan/condition.h"
#include "exec/scan/id_set.h"
#include "exec/scan/string_functions.h"
#include "segment/column.h"

namespace ogham {

/// For a test of one string column: the ids whose value passes it. A direct test searches the
/// dictionary; another is computed for every entry. Nothing if testing `expected_rows` rows one by
/// one would be cheaper, or if the test fails for some entry.
std::optional<IdSet> matching_ids(const Condition& test, const StringDictionary& dictionary,
                                  std::uint64_t expected_rows, StringFunctions& functions,
                                  const QueryContext& context);

}  // namespace ogham
