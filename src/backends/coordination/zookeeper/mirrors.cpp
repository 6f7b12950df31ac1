#include "backends/coordination/zookeeper/mirrors.h"

#include <ranges>
#include <utility>
#include <vector>

#include "backends/coordination/zookeeper/paths.h"
#include "base/error.h"

namespace ogham::zookeeper {
namespace {

constexpr Millis kUnusedLifetime = 10 * kMillisPerMinute;
constexpr std::ptrdiff_t kReadsUnderWay = 64;
// A pass during which nothing changes shows the folder as it was at one moment. A folder that
// never rests is shown after this many.
constexpr int kPassesMax = 4;

/// Forgets the nodes that are gone, and adds those that are new to `to_read`.
void compare_children(Session& session, const std::string& path, Coordination::Entries& nodes,
                      std::set<std::string>& to_read) {
  Reply reply = session.wait(session.read_children(path));
  while (reply.outcome == Outcome::kAbsent &&
         session.wait(session.watch(path)).outcome == Outcome::kDone) {
    reply = session.wait(session.read_children(path));
  }
  const std::set<std::string> children(std::from_range, reply.children);
  std::erase_if(nodes, [&](const auto& node) { return !children.contains(node.first); });
  std::erase_if(to_read, [&](const auto& node) { return !children.contains(node); });
  for (const std::string& child : children) {
    if (!nodes.contains(child)) to_read.insert(child);
  }
}

void read_values(Session& session, const std::string& path, const std::set<std::string>& to_read,
                 Coordination::Entries& nodes) {
  for (const auto batch : to_read | std::views::chunk(kReadsUnderWay)) {
    std::vector<Session::Request> reads;
    for (const std::string& node : batch) reads.push_back(session.read((path + '/').append(node)));
    for (auto [node, read] : std::views::zip(batch, reads)) {
      Reply reply = session.wait(std::move(read));
      if (reply.outcome == Outcome::kAbsent) {
        nodes.erase(node);
      } else if (auto& value = nodes[node]; !value || *value != reply.value) {
        value = std::make_shared<const std::string>(std::move(reply.value));
      }
    }
  }
}

}  // namespace

class Mirrors::Subscription final : public Coordination::Watch {
 public:
  /// Needs the lock.
  Subscription(std::mutex& mutex, Mirror& mirror, std::function<void()> on_change)
      : mutex_(mutex),
        mirror_(mirror),
        place_(mirror.watchers.insert(mirror.watchers.end(), std::move(on_change))) {}

  ~Subscription() override {
    const std::scoped_lock lock(mutex_);
    mirror_.watchers.erase(place_);
    mirror_.unused = {};
  }

 private:
  std::mutex& mutex_;
  Mirror& mirror_;
  std::list<std::function<void()>>::iterator place_;
};

Coordination::Entries Mirrors::list(const std::string& path) {
  std::unique_lock lock(mutex_);
  while (true) {
    if (outage_) throw Error(ErrorKind::kUnavailable, *outage_);
    Mirror& mirror = mirrors_[path];
    mirror.unused = {};
    if (mirror.is_readable) return mirror.entries;
    if (mirror.refusal) throw Error(ErrorKind::kUnavailable, *mirror.refusal);
    wake_();
    refreshed_.wait(lock);
  }
}

std::unique_ptr<Coordination::Watch> Mirrors::watch(const std::string& path,
                                                    std::function<void()> on_change) {
  const std::scoped_lock lock(mutex_);
  auto subscription = std::make_unique<Subscription>(mutex_, mirrors_[path], std::move(on_change));
  wake_();
  return subscription;
}

bool Mirrors::on_change(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  if (const auto folder = mirrors_.find(path); folder != mirrors_.end()) {
    folder->second.doubts.children = true;
    return true;
  }
  if (const auto folder = mirrors_.find(parent_of(path)); folder != mirrors_.end()) {
    folder->second.doubts.nodes.emplace(node_of(path));
    return true;
  }
  return false;
}

void Mirrors::on_connected() {
  const std::scoped_lock lock(mutex_);
  outage_.reset();
  // The reply comes after the server's reports of all that the watches missed.
  for (Mirror& mirror : mirrors_ | std::views::values) {
    mirror.is_readable = false;
    mirror.doubts.children = true;
  }
}

void Mirrors::on_outage(std::string message) {
  const std::scoped_lock lock(mutex_);
  outage_ = std::move(message);
  refreshed_.notify_all();
}

void Mirrors::on_new_session() {
  const std::scoped_lock lock(mutex_);
  for (Mirror& mirror : mirrors_ | std::views::values) {
    mirror.doubts.nodes.insert_range(mirror.nodes | std::views::keys);
  }
}

void Mirrors::step(Session& session) {
  std::vector<std::pair<std::string, Mirror*>> doubtful;
  {
    const std::scoped_lock lock(mutex_);
    std::erase_if(mirrors_, [](const auto& item) {
      return item.second.watchers.empty() && item.second.unused.millis() > kUnusedLifetime;
    });
    for (auto& [path, mirror] : mirrors_) {
      if (mirror.doubts.any()) doubtful.emplace_back(path, &mirror);
    }
  }
  std::exception_ptr failure;  // One folder that is refused must not hold up the others.
  for (const auto& [path, mirror] : doubtful) {
    try {
      refresh(session, path, *mirror);
    } catch (const Error& error) {
      failure = std::current_exception();
      const std::scoped_lock lock(mutex_);
      mirror->is_readable = false;
      if (error.kind() == ErrorKind::kUnavailable) throw;
      mirror->refusal = error.what();
      refreshed_.notify_all();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Mirrors::refresh(Session& session, const std::string& path, Mirror& mirror) {
  std::unique_lock lock(mutex_);
  for (int pass = 0; pass < kPassesMax && mirror.doubts.any(); ++pass) {
    Doubts doubts = std::exchange(mirror.doubts, {});
    lock.unlock();
    try {
      if (doubts.children) compare_children(session, path, mirror.nodes, doubts.nodes);
      read_values(session, path, doubts.nodes, mirror.nodes);
    } catch (...) {
      lock.lock();
      mirror.doubts.children = true;
      mirror.doubts.nodes.merge(doubts.nodes);
      throw;
    }
    lock.lock();
  }

  Coordination::Entries entries;
  for (const auto& [node, value] : mirror.nodes) {
    entries.emplace_hint(entries.end(), name_of_node(node), value);
  }
  if (mirror.is_readable && entries == mirror.entries) return;
  mirror.entries = std::move(entries);
  mirror.is_readable = true;
  mirror.refusal.reset();
  refreshed_.notify_all();
  for (const auto& notify : mirror.watchers) notify();
}

}  // namespace ogham::zookeeper
