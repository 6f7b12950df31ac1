#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/error.h"
#include "exec/fragment_stream.h"
#include "exec/query_context.h"
#include "protocol/calls.h"
#include "protocol/task_calls.h"

namespace ogham {

struct ServerAccess;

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

/// A data server's refusal of a request, some of whose segments it does not have.
class SlicesLacking : public Error {
 public:
  SlicesLacking(const std::string& server, std::vector<std::uint32_t> slices);

  /// Their places in the request, every one.
  const std::vector<std::uint32_t>& slices() const { return slices_; }

 private:
  std::vector<std::uint32_t> slices_;
};

class DataService {
 public:
  virtual ~DataService() = default;

  /// Throws SlicesLacking.
  virtual std::unique_ptr<FragmentStream> run(FragmentRequest request,
                                              const QueryContext& context) = 0;
};

/// Carries calls from one role to another, and the callee's errors back. Servers go by their
/// addresses; one that is out of reach or silent is kUnavailable. Thread-safe.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual TaskActionReply call_overlord(const TaskAction& action) = 0;
  virtual WorkerReply call_worker(const std::string& address, const WorkerRequest& request) = 0;
  /// Returns without waiting for the server. That works within the limits of `context`, and stops
  /// when the stream is dropped, which a cancelled query soon does.
  virtual std::unique_ptr<FragmentStream> run_fragment(const std::string& server,
                                                       FragmentRequest request,
                                                       const QueryContext& context) = 0;

  /// Whether the data server is in this process.
  virtual bool is_local(const std::string& server) const = 0;
};

/// The roles in this process. Each is entered before anything calls it.
struct LocalServices {
  std::string address;
  OverlordService* overlord = nullptr;
  std::map<std::string, WorkerService*> workers;
  std::map<std::string, DataService*> data_servers;
};

/// A server that is working sends several heartbeats in this time.
constexpr Millis kSilenceMillis = 3 * kMillisPerSecond;

/// Calls the roles in `local`, which outlives it, on the caller's thread, and the others over HTTP
/// at their internal_routes(). A call whose connection proves stale is sent again.
std::unique_ptr<Transport> make_network_transport(
    const LocalServices& local, std::function<std::optional<std::string>()> overlord_address,
    const ServerAccess& peers);

}  // namespace ogham
