#include <list>
#include <mutex>
#include <string_view>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "backends/cache/result_cache.h"

namespace ogham {
namespace {

constexpr std::size_t kOverheadBytes = 128;  // The list's node and the index's slot.

class MemoryCache final : public ResultCache {
 public:
  explicit MemoryCache(std::size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  std::vector<std::optional<std::string>> get(std::span<const std::string> keys) override {
    std::vector<std::optional<std::string>> values(keys.size());
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const auto found = index_.find(keys[i]);
      if (found == index_.end()) continue;
      items_.splice(items_.begin(), items_, found->second);
      values[i] = found->second->value;
    }
    return values;
  }

  void put(std::string key, std::string value) override {
    Item item = {.key = std::move(key), .value = std::move(value)};
    const std::size_t bytes = item.bytes();
    const std::scoped_lock lock(mutex_);
    if (const auto old = index_.find(item.key); old != index_.end()) forget(old->second);
    if (bytes > capacity_bytes_) return;
    while (used_bytes_ + bytes > capacity_bytes_) forget(std::prev(items_.end()));
    items_.push_front(std::move(item));
    index_.emplace(items_.front().key, items_.begin());
    used_bytes_ += bytes;
  }

 private:
  struct Item {
    std::string key;
    std::string value;

    std::size_t bytes() const { return key.capacity() + value.capacity() + kOverheadBytes; }
  };

  void forget(std::list<Item>::iterator item) {
    used_bytes_ -= item->bytes();
    index_.erase(item->key);
    items_.erase(item);
  }

  std::size_t capacity_bytes_;
  std::mutex mutex_;
  std::size_t used_bytes_ = 0;
  std::list<Item> items_;  // The last used first.
  boost::unordered_flat_map<std::string_view, std::list<Item>::iterator> index_;
};

}  // namespace

std::unique_ptr<ResultCache> make_memory_cache(std::size_t capacity_bytes) {
  return std::make_unique<MemoryCache>(capacity_bytes);
}

}  // namespace ogham
