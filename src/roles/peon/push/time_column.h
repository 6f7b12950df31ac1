#pragma once

#include <optional>
#include <string_view>

#include "formats/input_format.h"
#include "ingest/log/log_label.h"

namespace ogham {

/// Of __time, timestamp and time, the first that a row has, going by the first stretch of the batch
/// that has any. With `wanted`, that field instead. The size of most numbers there gives the unit.
std::optional<TimeColumn> find_time_column(std::string_view text, const JsonFormat& format,
                                           std::optional<std::string_view> wanted);

}  // namespace ogham
