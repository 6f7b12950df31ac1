#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "formats/input_format.h"
#include "ingest/infer/schema.h"

// What has been inferred, as the parts of Druid's spec.

namespace ogham {

constexpr std::string_view kTimeOfUntimedRows = "1970-01-01T00:00:00.000Z";

boost::json::object input_format_json(const InputFormat& format);
boost::json::object timestamp_spec_json(const std::optional<InferredTime>& time);
boost::json::object dimensions_spec_json(std::span<const InferredColumn> columns);

}  // namespace ogham
