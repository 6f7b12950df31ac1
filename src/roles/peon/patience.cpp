#include "roles/peon/patience.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

namespace ogham {
namespace {

constexpr Millis kFirstPause = 20;
constexpr Millis kLongestPause = 1000;

class PatientStorage final : public DeepStorage {
 public:
  PatientStorage(DeepStorage& storage, const Patience& patience)
      : storage_(storage), patience_(patience) {}

  void put(const std::string& key, const std::string& path) override {
    patience_.insist([&] { storage_.put(key, path); });
  }

  void sync(std::span<const std::string> keys) override {
    patience_.insist([&] { storage_.sync(keys); });
  }

  void fetch(const std::string& key, const std::string& path) override {
    patience_.insist([&] { storage_.fetch(key, path); });
  }

  void remove(const std::string& key) override {
    patience_.insist([&] { storage_.remove(key); });
  }

  std::vector<Item> list(const std::string& folder) override {
    std::vector<Item> items;
    patience_.insist([&] { items = storage_.list(folder); });
    return items;
  }

 private:
  DeepStorage& storage_;
  const Patience& patience_;
};

}  // namespace

bool may_pass(ErrorKind kind) {
  return kind == ErrorKind::kUnavailable || kind == ErrorKind::kTimeout ||
         kind == ErrorKind::kCapacity;
}

Millis next_pause(Millis last) {
  return std::clamp(2 * last, kFirstPause, kLongestPause);
}

Patience::Patience(const Cancellation& cancellation, Log log, Millis longest)
    : cancellation_(cancellation), log_(std::move(log)), longest_(longest) {}

void Patience::insist(const std::function<void()>& action) const {
  const Stopwatch waiting;
  std::string complaint;
  for (Millis next = next_pause(0);; next = next_pause(next)) {
    try {
      action();
      if (!complaint.empty()) log_(fmt::format("Going on after {} ms.", waiting.millis()));
      return;
    } catch (const Error& error) {
      if (!may_pass(error.kind()) || waiting.millis() >= longest_) throw;
      if (std::exchange(complaint, error.what()) != error.what()) log_("Waiting: " + complaint);
    }
    pause(next);
  }
}

void Patience::pause(Millis duration) const {
  for (Millis left = duration; left > 0; left -= kFirstPause) {
    cancellation_.check();
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(left, kFirstPause)));
  }
}

std::unique_ptr<DeepStorage> with_patience(DeepStorage& storage, const Patience& patience) {
  return std::make_unique<PatientStorage>(storage, patience);
}

}  // namespace ogham
