#include <list>
#include <map>
#include <mutex>
#include <utility>

#include "backends/coordination/coordination.h"

namespace ogham {
namespace {

using Callbacks = std::list<std::function<void()>>;

struct Folder {
  Coordination::Entries entries;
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

/// The first in line leads, until it gives up its place.
class InProcessCandidacy final : public Coordination::Candidacy {
 public:
  InProcessCandidacy(std::mutex& mutex, Callbacks& line, std::function<void()> on_change)
      : mutex_(mutex), line_(line), place_(line.insert(line.end(), std::move(on_change))) {}

  ~InProcessCandidacy() override {
    const std::scoped_lock lock(mutex_);
    line_.erase(place_);
    if (!line_.empty()) line_.front()();
  }

  std::optional<std::uint64_t> term() const override {
    const std::scoped_lock lock(mutex_);
    if (place_ != line_.begin()) return std::nullopt;
    return 1;
  }

 private:
  std::mutex& mutex_;
  Callbacks& line_;
  Callbacks::iterator place_;
};

class InProcessCoordination final : public Coordination {
 public:
  void put(const std::string& folder, const std::string& name, std::string value) override {
    const std::scoped_lock lock(mutex_);
    Folder& target = folders_[folder];
    const auto [entry, added] = target.entries.try_emplace(name);
    if (!added && *entry->second == value) return;
    entry->second = std::make_shared<const std::string>(std::move(value));
    target.notify();
  }

  void remove(const std::string& folder, const std::string& name) override {
    const std::scoped_lock lock(mutex_);
    Folder& target = folders_[folder];
    if (target.entries.erase(name) > 0) target.notify();
  }

  Entries list(const std::string& folder) override {
    const std::scoped_lock lock(mutex_);
    const auto found = folders_.find(folder);
    return found == folders_.end() ? Entries() : found->second.entries;
  }

  std::unique_ptr<Watch> watch(const std::string& folder,
                               std::function<void()> on_change) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<InProcessWatch>(mutex_, folders_[folder].watchers,
                                            std::move(on_change));
  }

  std::unique_ptr<Candidacy> stand_for(const std::string& office,
                                       std::function<void()> on_change) override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<InProcessCandidacy>(mutex_, lines_[office], std::move(on_change));
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Callbacks> lines_;  // By office.
  std::map<std::string, Folder> folders_;
};

}  // namespace

std::unique_ptr<Coordination> make_in_process_coordination() {
  return std::make_unique<InProcessCoordination>();
}

}  // namespace ogham
