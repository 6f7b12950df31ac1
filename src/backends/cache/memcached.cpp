#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "backends/cache/memcached_server.h"
#include "backends/cache/result_cache.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/stopwatch.h"

namespace ogham {
namespace {

constexpr std::size_t kQueueBytesMax = std::size_t{32} << 20;
constexpr std::size_t kWriteOverheadBytes = 100;
constexpr Millis kCheckInterval = 500;

// An item is a checksum of all the rest, the key's size, the key, and the value. The first two
// are 16 hexadecimal digits each.
constexpr std::size_t kNumberBytes = 16;

std::string hexadecimal(std::uint64_t number) {
  return fmt::format("{:016x}", number);
}

std::string make_item(std::string_view key, std::string_view value) {
  const std::string rest = fmt::format("{}{}{}", hexadecimal(key.size()), key, value);
  return hexadecimal(hash_bytes(rest)) + rest;
}

/// Empty if the item is damaged, or is another key's.
std::optional<std::string> value_in(std::string_view item, std::string_view key) {
  const std::size_t value_start = (2 * kNumberBytes) + key.size();
  if (item.size() < value_start) return std::nullopt;
  const std::string_view rest = item.substr(kNumberBytes);
  const bool is_sound = item.starts_with(hexadecimal(hash_bytes(rest))) &&
                        rest.starts_with(hexadecimal(key.size())) &&
                        rest.substr(kNumberBytes).starts_with(key);
  return is_sound ? std::optional(std::string(item.substr(value_start))) : std::nullopt;
}

std::string short_key(std::uint64_t key_hash) {
  return "ogham:" + hexadecimal(key_hash);
}

/// Queries only read. A thread writes, and looks for the return of servers that have failed.
class Memcached final : public ResultCache {
 public:
  explicit Memcached(const MemcachedOptions& options) : expiry_(options.expiry) {
    for (const std::string& host : options.hosts) servers_.emplace_back(host, options.timeout);
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  std::vector<std::optional<std::string>> get(std::span<const std::string> keys) override {
    std::map<MemcachedServer*, std::vector<std::string>> requests;
    std::multimap<std::string, std::size_t, std::less<>> positions;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::uint64_t hash = hash_bytes(keys[i]);
      requests[&server_for(hash)].push_back(short_key(hash));
      positions.emplace(short_key(hash), i);
    }
    std::vector<std::optional<std::string>> values(keys.size());
    for (const auto& [server, short_keys] : requests) {
      server->get(short_keys, [&](std::string_view key, std::string_view item) {
        for (auto [found, end] = positions.equal_range(key); found != end; ++found) {
          values[found->second] = value_in(item, keys[found->second]);
        }
      });
    }
    return values;
  }

  void put(std::string key, std::string value) override {
    Write write = {.key = std::move(key), .value = std::move(value)};
    const std::scoped_lock lock(mutex_);
    if (queued_bytes_ + write.bytes() > kQueueBytesMax) return;
    queued_bytes_ += write.bytes();
    queue_.push_back(std::move(write));
    queued_.notify_one();
  }

 private:
  struct Write {
    std::string key;
    std::string value;

    std::size_t bytes() const { return key.size() + value.size() + kWriteOverheadBytes; }
  };

  /// Rendezvous hashing: the hosts' order has no say, and a new host moves only its own share.
  MemcachedServer& server_for(std::uint64_t key_hash) {
    return *std::ranges::max_element(servers_, {}, [&](const MemcachedServer& server) {
      return hash_word(key_hash ^ hash_bytes(server.name()));
    });
  }

  void run(const std::stop_token& stop) {
    Stopwatch since_check;
    while (!stop.stop_requested()) {
      if (const std::optional<Write> write = next_write(stop)) {
        const std::uint64_t hash = hash_bytes(write->key);
        server_for(hash).set(short_key(hash), make_item(write->key, write->value), expiry_);
      }
      if (since_check.millis() < kCheckInterval) continue;
      for (MemcachedServer& server : servers_) server.check();
      since_check = {};
    }
  }

  std::optional<Write> next_write(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::chrono::milliseconds longest(kCheckInterval);
    if (!queued_.wait_for(lock, stop, longest, [&] { return !queue_.empty(); }))
      return std::nullopt;
    Write write = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= write.bytes();
    return write;
  }

  Millis expiry_;
  std::deque<MemcachedServer> servers_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Write> queue_;
  std::size_t queued_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<ResultCache> open_memcached(const MemcachedOptions& options) {
  if (options.hosts.empty()) fail(ErrorKind::kInvalidInput, "memcached needs at least one host.");
  return std::make_unique<Memcached>(options);
}

}  // namespace ogham
