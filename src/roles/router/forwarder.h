#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "net/http_client.h"
#include "net/http_exchange.h"
#include "roles/directory.h"

namespace ogham {

/// What a process answers to a forwarded request that is for a leader that it is not, or that
/// comes while it is starting or stopping.
constexpr int kMisdirectedStatus = 421;

/// A request that has been forwarded once is not forwarded again.
bool was_forwarded(const HttpExchange& exchange);

[[noreturn]] void fail_no_leader(Leader office);

/// Passes requests on to the servers in the directory, and their replies back. A reply that is cut
/// short is cut short for the client too. Thread-safe.
class Forwarder {
 public:
  Forwarder(const Directory& directory, const ServerAccess& peers)
      : directory_(directory), peers_(peers) {}

  /// The addresses of the processes that have a role, spelt as --roles does.
  std::vector<std::string> servers(std::string_view role) const;
  std::vector<std::string> brokers() const { return servers("broker"); }

  /// Takes the Brokers in turn, and tries another if one fails before the client has heard
  /// anything.
  void to_any_broker(HttpExchange& exchange);

  /// For JDBC. Every Router sends a connection's calls to the same Broker while that is there.
  void to_broker_of_connection(HttpExchange& exchange);

  /// For a request without a body. Asks each of them, and returns whether any succeeded.
  bool to_other_brokers(const std::string& own_address, const HttpExchange& exchange);

  /// For a GET that each of them answers with a JSON array. Replies with all of their items, and
  /// fails if one of them does.
  void to_all(std::span<const std::string> addresses, HttpExchange& exchange);

  /// Waits a few seconds for there to be one. Never repeats a change that may have been made.
  void to_leader(Leader office, HttpExchange& exchange);

  /// Repeats a push only if it has an idempotency key.
  void to_push_host(const std::string& address, HttpExchange& exchange);

 private:
  struct Idle {
    std::vector<std::unique_ptr<HttpClient>> clients;
    Stopwatch since_use;
  };

  void to_first_broker(HttpExchange& exchange, HttpCall& call,
                       std::span<const std::string> addresses);
  HttpReply send(const std::string& address, const HttpCall& call);

  const Directory& directory_;
  const ServerAccess& peers_;
  std::atomic<std::size_t> turn_ = 0;
  std::mutex mutex_;
  std::map<std::string, Idle> idle_;  // By address.
};

}  // namespace ogham
