#pragma once

#include "protocol/transport.h"

namespace ogham {

/// For a test that only runs fragments, all on other servers.
class QueryTransport : public Transport {
 public:
  TaskActionReply call_overlord(const TaskAction& /*action*/) override { return {}; }
  WorkerReply call_worker(const std::string& /*address*/,
                          const WorkerRequest& /*request*/) override {
    return {};
  }
  bool is_local(const std::string& /*server*/) const override { return false; }
};

}  // namespace ogham
