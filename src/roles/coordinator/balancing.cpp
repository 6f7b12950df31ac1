#include "roles/coordinator/balancing.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace ogham {
namespace {

/// Servers within this share of the mean are left alone, or each new segment would cause a move.
constexpr double kTolerance = 0.02;

/// A step by which to visit each of `count` positions once, far from the last few.
std::size_t scattering_step(std::size_t count) {
  auto step = static_cast<std::size_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

class TierBalancer {
 public:
  TierBalancer(const std::string& name, const Ledger::Tier& tier, Ledger& ledger)
      : name_(name), tier_(tier), ledger_(ledger), mean_(tier.mean_fill()) {
    find_targets();
  }

  /// If `choosy`, leaves a segment where it is rather than put it among more of its neighbours.
  void move_segments(bool choosy) {
    const std::span<SegmentState> segments = ledger_.segments();
    const std::size_t step = scattering_step(segments.size());
    std::size_t position = 0;
    for (std::size_t left = segments.size(); left > 0 && has_work(); --left) {
      position = (position + step) % segments.size();
      consider(segments[position], choosy);
    }
  }

 private:
  bool has_work() const {
    return !targets_.empty() && ledger_.moves_under_way() < ledger_.cluster().config.moves_max;
  }

  bool is_too_full(ServerIndex index) const {
    return ledger_.fill(index) > mean_ * (1 + kTolerance);
  }
  bool is_too_empty(ServerIndex index) const {
    return ledger_.fill(index) < mean_ * (1 - kTolerance);
  }

  /// Those below the mean if any server is too full, and otherwise those that are too empty.
  void find_targets() {
    const auto too_full = [this](ServerIndex index) { return is_too_full(index); };
    const auto too_empty = [this](ServerIndex index) { return is_too_empty(index); };
    const bool any_too_full = std::ranges::any_of(tier_.active, too_full);
    targets_.clear();
    if (!any_too_full && std::ranges::none_of(tier_.active, too_empty)) return;
    for (const ServerIndex index : tier_.active) {
      const bool wants_more = any_too_full ? ledger_.fill(index) < mean_ : is_too_empty(index);
      if (wants_more && ledger_.has_queue_for(index, Purpose::kMove)) targets_.push_back(index);
    }
  }

  /// The holder that would drop its copy. None while the segment has orders outstanding.
  std::optional<ServerIndex> source_of(const SegmentState& segment) const {
    const auto wanted = segment.rule->replicas.find(name_);
    if (!segment.wants_copies || wanted == segment.rule->replicas.end()) return std::nullopt;
    std::optional<ServerIndex> fullest;
    std::size_t copies = 0;
    for (const Copy& copy : segment.copies) {
      const Ledger::Account& account = ledger_.account(copy.server);
      if (copy.state != Copy::State::kServed) return std::nullopt;
      if (account.tier != &tier_ || !account.active) continue;
      ++copies;
      if (!fullest || ledger_.fill(copy.server) > ledger_.fill(*fullest)) fullest = copy.server;
    }
    return copies == wanted->second ? fullest : std::nullopt;
  }

  void consider(SegmentState& segment, bool choosy) {
    const std::optional<ServerIndex> source = source_of(segment);
    if (!source || ledger_.fill(*source) <= mean_) return;

    // Each move lowers the fuller of its two servers, so moves come to an end.
    candidates_.clear();
    for (const ServerIndex target : targets_) {
      if ((is_too_full(*source) || is_too_empty(target)) &&
          ledger_.fill(target, bytes_of(segment)) < ledger_.fill(*source)) {
        candidates_.push_back(target);
      }
    }
    const std::optional<ServerIndex> target = ledger_.choose(segment, candidates_, Purpose::kMove);
    if (!target) return;
    const std::span<const double> crowding = ledger_.crowding(segment);
    if (choosy && crowding[*target] > crowding[*source]) return;
    ledger_.load(segment, *target, Purpose::kMove);
    ledger_.release(segment, *source);
    find_targets();
  }

  const std::string& name_;
  const Ledger::Tier& tier_;
  Ledger& ledger_;
  double mean_;
  std::vector<ServerIndex> targets_;
  std::vector<ServerIndex> candidates_;
};

}  // namespace

void plan_moves(Ledger& ledger) {
  if (ledger.segments().empty()) return;
  for (const auto& [name, tier] : ledger.tiers()) {
    // When a lost server comes back, the tier is as balanced as it was.
    if (tier.lost > 0) continue;
    TierBalancer balancer(name, tier, ledger);
    balancer.move_segments(true);
    balancer.move_segments(false);
  }
}

}  // namespace ogham
