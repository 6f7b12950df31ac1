#pragma once

#include <map>
#include <memory>
#include <string>

#include "exec/dispatcher.h"
#include "exec/query_context.h"
#include "protocol/calls.h"
#include "protocol/task_calls.h"

namespace ogham {

// The ends at which calls arrive. All are thread-safe.

class OverlordService {
 public:
  virtual ~OverlordService() = default;

  virtual TaskActionReply perform(const TaskAction& action) = 0;
};

class WorkerService {
 public:
  virtual ~WorkerService() = default;

  virtual WorkerReply answer(const WorkerRequest& request) = 0;
};

class DataService {
 public:
  virtual ~DataService() = default;

  /// Throws kUnavailable, naming the segment, if it lacks one.
  virtual std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                              const QueryContext& context) = 0;
};

/// Carries calls from one role to another, and the callee's errors back. Servers go by their
/// addresses; an unknown one is kUnavailable. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual TaskActionReply call_overlord(const TaskAction& action) = 0;
  virtual WorkerReply call_worker(const std::string& address, const WorkerRequest& request) = 0;
  /// The server works within the limits of `context`, and stops when that is cancelled.
  virtual std::unique_ptr<FragmentStream> run_fragment(const std::string& server,
                                                       FragmentRequest request,
                                                       const QueryContext& context) = 0;
};

/// The roles in this process. Each is entered before anything calls it.
struct LocalServices {
  OverlordService* overlord = nullptr;
  std::map<std::string, WorkerService*> workers;
  std::map<std::string, DataService*> data_servers;
};

/// Plain function calls on the caller's thread.
std::unique_ptr<Transport> make_direct_transport(const LocalServices& services);

/// Turns every request, reply, batch and error into bytes and back on its way through `inner`,
/// which proves that nothing relies on roles sharing memory.
std::unique_ptr<Transport> make_serialising_transport(std::unique_ptr<Transport> inner);

}  // namespace ogham
