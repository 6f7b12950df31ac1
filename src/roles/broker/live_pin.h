#pragma once

#include <set>
#include <string>

#include "protocol/transport.h"

namespace ogham {

/// Has servers show all the fragments of one query the same live rows, for as long as it lives. For
/// one thread.
class LivePin {
 public:
  /// Both outlive this.
  LivePin(Transport& transport, const QueryContext& context);
  LivePin(const LivePin&) = delete;
  LivePin& operator=(const LivePin&) = delete;
  ~LivePin();

  /// For a request to that server.
  const std::string& name_for(const std::string& server);

  /// Whether the plan reads any datasource twice.
  static bool is_needed_by(const Plan& plan);

 private:
  Transport& transport_;
  const QueryContext& context_;
  std::string name_;
  std::set<std::string> servers_;
};

}  // namespace ogham
