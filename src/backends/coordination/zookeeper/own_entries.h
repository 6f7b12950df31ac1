#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/coordination/zookeeper/session.h"

namespace ogham::zookeeper {

/// The entries that this process wants on the board, and the work of making ZooKeeper agree. They
/// are written in the order of their latest changes. Thread-safe.
///
/// Of two processes that put the same entry the later has it, and the other writes it again only
/// if it goes missing.
class OwnEntries {
 public:
  void put(const std::string& path, std::string value);
  void remove(const std::string& path);

  /// Whether that gives step() something to do.
  bool on_change(std::string_view path);
  void on_new_session();

  /// Does some of the work, and returns whether there may be more. For one thread.
  bool step(Session& session);

 private:
  struct Entry {
    std::shared_ptr<const std::string> value;  // Null for one that is to go.
    std::uint64_t change = 0;                  // Counts puts and removals.
    /// The node's version after this value was written. Empty until it has been.
    std::optional<std::int32_t> written;
  };

  struct Job {
    std::string path;
    Entry entry;
    Reply node;
  };

  void change(const std::string& path, std::shared_ptr<const std::string> value);
  std::vector<Job> take_jobs();
  void carry_out(Session& session, std::vector<Job>& jobs);
  /// Empty if the node needs no change.
  std::optional<Session::Request> send(Session& session, const Job& job) const;
  void finish(const Job& job, const std::optional<Reply>& reply);
  void doubt(std::string_view path);

  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::map<std::uint64_t, std::string> doubtful_;  // Paths, by their entries' changes.
  std::uint64_t changes_ = 0;

  std::set<std::int64_t> sessions_;  // All that this object has had. Only step() uses them.
};

}  // namespace ogham::zookeeper
