#include "backends/coordination/zookeeper/elections.h"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/random_id.h"

namespace ogham::zookeeper {
namespace {

/// The server pads it with zeros, so it sorts as text.
std::string_view number_of(std::string_view node) {
  return node.substr(node.rfind('-') + 1);
}

/// Leaves the candidate exactly one node in the line, or none, and returns whether it is the first.
/// Nodes are named TOKEN-SESSION-NUMBER, which shows a creation whose reply was lost, and the
/// remains of an earlier session.
bool take_place(Session& session, const std::string& office, const std::string& token,
                bool stands) {
  const std::string prefix = fmt::format("{}-{:x}-", token, session.id());
  while (true) {
    Reply line = session.wait(session.read_children(office));
    std::ranges::sort(line.children, {}, number_of);
    bool has_place = false;
    for (const std::string& node : line.children) {
      if (stands && !has_place && node.starts_with(prefix)) {
        has_place = true;
      } else if (node.starts_with(token)) {
        session.wait(session.remove(fmt::format("{}/{}", office, node)));
      }
    }
    if (!stands) return false;
    if (has_place) return line.children.front().starts_with(prefix);
    if (line.outcome == Outcome::kAbsent) session.make_folder(office);
    session.wait(session.create_numbered(fmt::format("{}/{}", office, prefix)));
  }
}

}  // namespace

class Elections::Ticket final : public Coordination::Candidacy {
 public:
  Ticket(Elections& elections, Candidate& candidate)
      : elections_(elections), candidate_(candidate) {}

  ~Ticket() override {
    const std::scoped_lock lock(elections_.mutex_);
    candidate_.is_withdrawn = true;
    candidate_.is_doubtful = true;
    candidate_.on_change = nullptr;
    elections_.wake_();
  }

  std::optional<std::uint64_t> term() const override {
    const std::uint64_t term = candidate_.term;
    return term == 0 ? std::nullopt : std::optional(term);
  }

 private:
  Elections& elections_;
  Candidate& candidate_;
};

std::unique_ptr<Coordination::Candidacy> Elections::stand_for(const std::string& path,
                                                              std::function<void()> on_change) {
  const std::scoped_lock lock(mutex_);
  Candidate& candidate = candidates_.emplace_back(path, random_id(), std::move(on_change));
  wake_();
  return std::make_unique<Ticket>(*this, candidate);
}

bool Elections::on_change(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  bool concerns_any = false;
  for (Candidate& candidate : candidates_) {
    if (candidate.office != path) continue;
    candidate.is_doubtful = true;
    concerns_any = true;
  }
  return concerns_any;
}

void Elections::on_outage() {
  const std::scoped_lock lock(mutex_);
  ++outages_;
  for (Candidate& candidate : candidates_) {
    candidate.is_doubtful = true;
    set_leading(candidate, false);
  }
}

void Elections::step(Session& session) {
  std::vector<Candidate*> doubtful;
  {
    const std::scoped_lock lock(mutex_);
    for (Candidate& candidate : candidates_) {
      if (candidate.is_doubtful) doubtful.push_back(&candidate);
    }
  }
  for (Candidate* candidate : doubtful) review(session, *candidate);
}

void Elections::review(Session& session, Candidate& candidate) {
  std::unique_lock lock(mutex_);
  const bool stands = !candidate.is_withdrawn;
  const std::uint64_t outages_before = outages_;
  candidate.is_doubtful = false;
  lock.unlock();

  bool is_first = false;
  try {
    is_first = take_place(session, candidate.office, candidate.token, stands);
  } catch (...) {
    lock.lock();
    candidate.is_doubtful = true;
    set_leading(candidate, false);
    throw;
  }

  lock.lock();
  if (stands) {
    set_leading(candidate, is_first && outages_ == outages_before);
  } else {
    candidates_.remove_if([&](const Candidate& other) { return &other == &candidate; });
  }
}

void Elections::set_leading(Candidate& candidate, bool leads) {
  if (leads == (candidate.term != 0)) return;
  candidate.term = leads ? ++terms_ : 0;
  if (candidate.on_change) candidate.on_change();
}

}  // namespace ogham::zookeeper
