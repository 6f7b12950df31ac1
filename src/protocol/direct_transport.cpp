#include <utility>

#include "base/error.h"
#include "protocol/transport.h"

namespace ogham {
namespace {

template <typename Service>
Service& find(const std::map<std::string, Service*>& services, const std::string& name) {
  const auto found = services.find(name);
  if (found == services.end()) fail(ErrorKind::kUnavailable, "The server {} has gone.", name);
  return *found->second;
}

class DirectTransport final : public Transport {
 public:
  explicit DirectTransport(const LocalServices& services) : services_(services) {}

  TaskActionReply call_overlord(const TaskAction& action) override {
    return services_.overlord->perform(action);
  }

  WorkerReply call_worker(const std::string& address, const WorkerRequest& request) override {
    return find(services_.workers, address).answer(request);
  }

  std::unique_ptr<FragmentStream> run_fragment(const std::string& server, FragmentRequest request,
                                               const QueryContext& context) override {
    return find(services_.data_servers, server).run(std::move(request), context);
  }

 private:
  const LocalServices& services_;
};

}  // namespace

std::unique_ptr<Transport> make_direct_transport(const LocalServices& services) {
  return std::make_unique<DirectTransport>(services);
}

}  // namespace ogham
