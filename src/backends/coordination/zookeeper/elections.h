#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "backends/coordination/coordination.h"
#include "backends/coordination/zookeeper/session.h"

namespace ogham::zookeeper {

/// This process's candidacies. Each has a numbered node under its office, and the lowest number
/// leads. Thread-safe.
class Elections {
 public:
  /// `wake` asks for a step().
  explicit Elections(std::function<void()> wake) : wake_(std::move(wake)) {}

  std::unique_ptr<Coordination::Candidacy> stand_for(const std::string& path,
                                                     std::function<void()> on_change);

  /// Whether that gives step() something to do.
  bool on_change(std::string_view path);
  /// Ends every term, for the session may expire unnoticed.
  void on_outage();

  /// Joins and leaves the lines, and finds out who leads. For one thread.
  void step(Session& session);

 private:
  class Ticket;

  struct Candidate {
    std::string office;
    std::string token;  // Begins the names of its nodes, and nobody else's.
    std::function<void()> on_change;
    bool is_withdrawn = false;
    bool is_doubtful = true;
    std::atomic<std::uint64_t> term = 0;  // 0 for none.
  };

  void review(Session& session, Candidate& candidate);
  void set_leading(Candidate& candidate, bool leads);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::list<Candidate> candidates_;
  std::uint64_t terms_ = 0;
  std::uint64_t outages_ = 0;
};

}  // namespace ogham::zookeeper
