#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "backends/coordination/coordination.h"

namespace ogham {
namespace {

using Callbacks = std::list<std::function<void()>>;

struct Folder {
  std::map<std::string, std::string> entries;
  Callbacks watchers;

  void notify() const {
    for (const auto& on_change : watchers) on_change();
  }
};

class InProcessWatch final : public Coordination::Watch {
 public:
  InProcessWatch(std::mutex& mutex, Callbacks& watchers, std::function<void()> on_change)
      : mutex_(mutex),
        watchers_(watchers),
        place_(watchers.insert(watchers.end(), std::move(on_change))) {}

  ~InProcessWatch() override {
    const std::scoped_lock lock(mutex_);
    watchers_.erase(place_);
  }

 private:
  std::mutex& mutex_;
  Callbacks& watchers_;
  Callbacks::iterator place_;
};

class InProcessCoordination final : public Coordination {
 public:
  void put(const std::string& folder, const std::string& name, std::string value) override {
    const std::scoped_lock lock(mutex_);
    Folder& target = folders_[folder];
    const auto [entry, added] = target.entries.try_emplace(name);
    if (!added && entry->second == value) return;
    entry->second = std::move(value);
    target.notify();
  }

  void remove(const std::string& folder, const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    Folder& target = folders_[folder];
    if (target.entries.erase(name) > 0) target.notify();
  }

  std::vector<std::string> list(const std::string& folder) const override {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> values;
    if (const auto found = folders_.find(folder); found != folders_.end()) {
      for (const auto& [name, value] : found->second.entries) values.push_back(value);
    }
    return values;
  }

  std::unique_ptr<Watch> watch(const std::string& folder,
                               std::function<void()> on_change) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<InProcessWatch>(mutex_, folders_[folder].watchers,
                                            std::move(on_change));
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Folder> folders_;
};

}  // namespace

std::unique_ptr<Coordination> make_in_process_coordination() {
  return std::make_unique<InProcessCoordination>();
}

}  // namespace ogham
