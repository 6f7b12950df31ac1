#pragma once

#include <atomic>
#include <map>
#include <string>

#include "backends/under_test.h"

namespace ogham {

using Values = std::map<std::string, std::string>;

inline Values values_in(Coordination& board, const std::string& folder) {
  Values values;
  for (const auto& [name, value] : board.list(folder)) values[name] = *value;
  return values;
}

[[nodiscard]] inline bool comes_to_hold(Coordination& board, const std::string& folder,
                                        const Values& values) {
  return eventually([&] { return values_in(board, folder) == values; });
}

/// Reads a folder only when its watch says to, as a role does.
class Follower {
 public:
  Follower(Coordination& board, const std::string& folder)
      : board_(board), folder_(folder), watch_(board.watch(folder, [this] { is_cued_ = true; })) {}

  [[nodiscard]] bool comes_to_see(const Values& values) {
    return eventually([&] {
      if (is_cued_.exchange(false)) seen_ = values_in(board_, folder_);
      return seen_ == values;
    });
  }

 private:
  Coordination& board_;
  std::string folder_;
  std::optional<Values> seen_;
  std::atomic<bool> is_cued_ = true;
  std::unique_ptr<Coordination::Watch> watch_;
};

/// Asks for its term only when it is told to.
class Candidate {
 public:
  explicit Candidate(Coordination& board, const std::string& office = "chief")
      : candidacy_(board.stand_for(office, [this] { is_cued_ = true; })) {}

  std::optional<std::uint64_t> term() {
    if (is_cued_.exchange(false)) term_ = candidacy_->term();
    return term_;
  }

  [[nodiscard]] bool comes_to_lead() {
    return eventually([&] { return term().has_value(); });
  }

 private:
  std::optional<std::uint64_t> term_;
  std::atomic<bool> is_cued_ = true;
  std::unique_ptr<Coordination::Candidacy> candidacy_;
};

}  // namespace ogham
