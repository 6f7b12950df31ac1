#include "backends/cache/memcached_server.h"

#include <algorithm>
#include <new>
#include <utility>

#include <libmemcached/memcached.h>

#include "backends/log.h"

namespace ogham {
namespace {

constexpr std::uint16_t kUsualPort = 11211;
constexpr Millis kExpiryMax = 30 * kMillisPerDay;  // A longer one would be read as a date.

}  // namespace

MemcachedServer::MemcachedServer(const std::string& host, Millis timeout)
    : name_(host), address_(parse_host_and_port(host, kUsualPort)), timeout_(timeout) {}

void MemcachedServer::get(std::span<const std::string> keys, const ItemHandler& on_item) {
  if (!is_well_ || keys.empty()) return;
  std::vector<const char*> texts;
  std::vector<std::size_t> sizes;
  for (const std::string& key : keys) {
    texts.push_back(key.data());
    sizes.push_back(key.size());
  }
  Connection connection = take_connection();
  memcached_return_t outcome =
      memcached_mget(connection.get(), texts.data(), sizes.data(), keys.size());
  while (outcome == MEMCACHED_SUCCESS) {
    const std::unique_ptr<memcached_result_st, decltype(&memcached_result_free)> item(
        memcached_fetch_result(connection.get(), nullptr, &outcome), memcached_result_free);
    if (!item) break;
    on_item({memcached_result_key_value(item.get()), memcached_result_key_length(item.get())},
            {memcached_result_value(item.get()), memcached_result_length(item.get())});
  }
  // libmemcached reports a broken connection as the end of the items, and keeps the cause aside.
  if (memcached_fatal(memcached_last_error(connection.get()))) {
    outcome = memcached_last_error(connection.get());
  } else if (outcome == MEMCACHED_END || outcome == MEMCACHED_NOTFOUND) {
    outcome = MEMCACHED_SUCCESS;
  }
  finish(std::move(connection), outcome);
}

void MemcachedServer::set(std::string_view key, std::string_view item, Millis expiry) {
  if (!is_well_) return;
  Connection connection = take_connection();
  const Millis seconds = std::clamp(expiry, kMillisPerSecond, kExpiryMax) / kMillisPerSecond;
  const memcached_return_t outcome =
      memcached_set(connection.get(), key.data(), key.size(), item.data(), item.size(), seconds, 0);
  const bool is_refused =
      outcome == MEMCACHED_E2BIG || outcome == MEMCACHED_SERVER_MEMORY_ALLOCATION_FAILURE;
  if (!is_refused) finish(std::move(connection), outcome);
}

void MemcachedServer::check() {
  if (is_well_) return;
  std::vector<Connection> stale;  // Closed outside the lock, as that can take the time-out.
  {
    const std::scoped_lock lock(mutex_);
    stale.swap(idle_);
  }
  stale.clear();
  const Connection connection = take_connection();
  constexpr std::string_view kAnyKey = "ogham";
  if (memcached_delete(connection.get(), kAnyKey.data(), kAnyKey.size(), 0) != MEMCACHED_NOTFOUND) {
    return;
  }
  is_well_ = true;
  log_info("memcached at {} answers again.", name_);
}

MemcachedServer::Connection MemcachedServer::take_connection() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    Connection connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }
  Connection connection(memcached_create(nullptr), memcached_free);
  if (!connection) throw std::bad_alloc();
  memcached_behavior_set(connection.get(), MEMCACHED_BEHAVIOR_TCP_NODELAY, 1);
  memcached_behavior_set(connection.get(), MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, timeout_);
  memcached_behavior_set(connection.get(), MEMCACHED_BEHAVIOR_POLL_TIMEOUT, timeout_);
  memcached_server_add(connection.get(), address_.host.c_str(), address_.port);
  return connection;
}

void MemcachedServer::finish(Connection connection, int outcome) {
  if (outcome == MEMCACHED_SUCCESS) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(connection));
  } else if (is_well_.exchange(false)) {
    log_warning("memcached at {} failed ({}). Queries do without it until it answers again.", name_,
                memcached_strerror(nullptr, static_cast<memcached_return_t>(outcome)));
  }
}

}  // namespace ogham
