#pragma once

#include <boost/json/fwd.hpp>

#include "protocol/task_notices.h"
#include "roles/overlord/supervisor/supervisor.h"

// What Druid's API says of a supervisor that has not been terminated.

namespace ogham {

SupervisorHealth health_of(const Supervisor& supervisor);

boost::json::object status_json(const Supervisor& supervisor);
boost::json::object stats_json(const Supervisor& supervisor);

}  // namespace ogham
