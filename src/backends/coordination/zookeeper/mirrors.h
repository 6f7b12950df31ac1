#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "backends/coordination/coordination.h"
#include "backends/coordination/zookeeper/session.h"
#include "base/stopwatch.h"

namespace ogham::zookeeper {

/// Copies of the folders that are watched or were lately listed, kept fresh by reading only the
/// nodes that change. Thread-safe.
class Mirrors {
 public:
  /// `wake` asks for a step().
  explicit Mirrors(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// Waits if the folder has not been read since the connection was made.
  Coordination::Entries list(const std::string& path);
  std::unique_ptr<Coordination::Watch> watch(const std::string& path,
                                             std::function<void()> on_change);

  /// Whether that gives step() something to do.
  bool on_change(std::string_view path);
  void on_connected();
  /// Until the next connection, list() throws kUnavailable with this message.
  void on_outage(std::string message);
  void on_new_session();

  /// Brings every copy up to date. For one thread.
  void step(Session& session);

 private:
  class Subscription;

  /// What has to be read again.
  struct Doubts {
    bool children = false;
    std::set<std::string> nodes;

    bool any() const { return children || !nodes.empty(); }
  };

  struct Mirror {
    Coordination::Entries entries;
    bool is_readable = false;
    std::optional<std::string> refusal;  // Why the last attempt to read it failed.
    Doubts doubts = {.children = true};
    std::list<std::function<void()>> watchers;
    Stopwatch unused;

    /// By node, and ahead of `entries` while a change is being read. Only step() uses it.
    Coordination::Entries nodes;
  };

  void refresh(Session& session, const std::string& path, Mirror& mirror);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable refreshed_;
  std::map<std::string, Mirror, std::less<>> mirrors_;
  std::optional<std::string> outage_;
};

}  // namespace ogham::zookeeper
