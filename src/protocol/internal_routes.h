#pragma once

#include "base/memory_budget.h"
#include "base/worker_pool.h"
#include "net/routes.h"
#include "protocol/transport.h"

namespace ogham {

/// Where the calls of other processes arrive, under /ogham/internal/v1/. One for a role that is not
/// in `local` is kUnavailable. The arguments outlive the routes.
Routes internal_routes(const LocalServices& local, WorkerPool& workers, MemoryBudget& memory,
                       SpillSpace* spill = nullptr);

}  // namespace ogham
