#pragma once

#include <string_view>
#include <vector>

#include <boost/json/fwd.hpp>

#include "base/time_zone.h"
#include "expr/expr.h"
#include "formats/json_field.h"

// The parts of a SQL request that mean the same to a Broker and to a task. All throw kInvalidInput.

namespace ogham {

/// Milliseconds as a JSON number, or ISO 8601.
Millis read_time(const JsonField& field, const TimeZone& zone);

/// A literal for each.
std::vector<Expr> read_parameters(const JsonField& parameters, const TimeZone& zone);

/// The request's context, which may be null, with what the query's SET statements say.
boost::json::value context_with_settings(const boost::json::value* given, std::string_view query);

}  // namespace ogham
