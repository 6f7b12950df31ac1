#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/host_and_port.h"
#include "base/time.h"

struct memcached_st;  // NOLINT(readability-identifier-naming): the name is libmemcached's.

namespace ogham {

/// One memcached server, and connections to it for any number of threads. After a failure it is
/// left alone until check() finds it well again. Nothing here throws for the server's sake.
class MemcachedServer {
 public:
  using ItemHandler = std::function<void(std::string_view key, std::string_view item)>;

  MemcachedServer(const std::string& host, Millis timeout);

  const std::string& name() const { return name_; }

  /// Calls `on_item` for each of the keys that it has. Keys are short, and have no spaces.
  void get(std::span<const std::string> keys, const ItemHandler& on_item);
  void set(std::string_view key, std::string_view item, Millis expiry);
  void check();

 private:
  using Connection = std::unique_ptr<memcached_st, void (*)(memcached_st*)>;

  Connection take_connection();
  /// Keeps the connection only after a success, lest a late reply answer the next request.
  void finish(Connection connection, int outcome);

  std::string name_;
  HostAndPort address_;
  Millis timeout_;
  std::atomic<bool> is_well_ = true;
  std::mutex mutex_;
  std::vector<Connection> idle_;
};

}  // namespace ogham
