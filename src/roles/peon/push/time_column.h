#pragma once

#include <optional>
#include <string_view>

#include "ingest/log/log_label.h"

namespace ogham {

/// Of __time, timestamp and time, the first that a row has, going by the first row of these JSON
/// lines that has any. With `wanted`, that field instead. The size of a number gives its unit.
std::optional<TimeColumn> find_time_column(std::string_view lines,
                                           std::optional<std::string_view> wanted = {});

}  // namespace ogham
