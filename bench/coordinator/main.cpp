// Takes a simulated cluster through joins and losses, and times the Coordinator's rounds.

#include <cmath>
#include <cstdio>
#include <random>
#include <string>

#include <fmt/format.h>
#include <mimalloc-new-delete.h>

#include "base/number_text.h"
#include "roles/simulated_cluster.h"

namespace ogham {
namespace {

constexpr int kServers = 100;
constexpr int kDatasources = 20;
constexpr int kPartitionsPerDay = 25;
constexpr std::uint64_t kSeed = 1;
constexpr std::uint64_t kTebibyte = std::uint64_t{1} << 40;

/// Sizes are spread evenly over the powers of two from 1 MiB to 512 MiB.
void publish_segments(SimulatedCluster& cluster, std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> exponent(20, 29);
  for (int datasource = 0; datasource < kDatasources; ++datasource) {
    std::vector<SegmentRecord> segments;
    for (std::int64_t i = 0; i < count / kDatasources; ++i) {
      SegmentRecord& segment = segments.emplace_back(
          day_segment(fmt::format("events_{}", datasource), i / kPartitionsPerDay, 1,
                      static_cast<std::uint64_t>(std::exp2(exponent(random)))));
      segment.id.partition = i % kPartitionsPerDay;
      segment.core_partitions = 0;
    }
    cluster.publish(std::move(segments));
  }
}

/// Every fifth server has a disk twice the size of the others'.
void join(SimulatedCluster& cluster, int first, int end) {
  for (int server = first; server < end; ++server) {
    cluster.join(std::to_string(server), std::string(kDefaultTier),
                 (server % 5 == 0 ? 8 : 4) * kTebibyte);
  }
}

void lose(SimulatedCluster& cluster, int first, int end) {
  for (int server = first; server < end; ++server) cluster.lose(std::to_string(server));
}

/// Prints a row, and returns whether the cluster settled with two copies of everything.
bool settle(SimulatedCluster& cluster, std::string_view event) {
  cluster.totals = {};
  const bool settled = cluster.settle();
  const auto counts = cluster.copy_counts();
  const SimulatedCluster::Totals& totals = cluster.totals;
  fmt::println("| {} | {} | {} | {} | {:.2f} s | {:.1f}% |", event, totals.rounds, totals.loads,
               totals.drops, totals.slowest_round_seconds, 100 * cluster.imbalance());
  std::fflush(stdout);
  return settled && totals.last_copies_dropped == 0 && counts.size() == 1 && counts.contains(2);
}

bool simulate(std::int64_t segments) {
  SimulatedCluster cluster(kSeed);
  fmt::println("{} segments with two replicas, seed {}\n", segments, kSeed);
  fmt::println("| Event | Rounds | Loads | Drops | Slowest round | Furthest from the mean |");
  fmt::println("|---|--:|--:|--:|--:|--:|");
  join(cluster, 0, kServers - 10);
  publish_segments(cluster, segments, kSeed);
  bool sound = settle(cluster, "90 Historicals load everything");

  join(cluster, kServers - 10, kServers);
  sound &= settle(cluster, "10 join");

  lose(cluster, 0, 5);
  cluster.coordinate();
  join(cluster, 0, 5);
  sound &= settle(cluster, "5 are lost, and back in time");

  lose(cluster, 5, 10);
  cluster.coordinate();
  cluster.now += cluster.lifetimes.lost_server;
  sound &= settle(cluster, "5 are lost for good");

  join(cluster, kServers, kServers + 5);
  cluster.change_leader();
  return settle(cluster, "5 join, and a new Coordinator reads everything") && sound;
}

}  // namespace
}  // namespace ogham

int main(int argc, char** argv) {
  const auto segments = argc > 1 ? ogham::parse_long(argv[1]) : 1'000'000;
  if (segments < ogham::kDatasources) {
    fmt::println(stderr, "usage: simulate_coordinator [SEGMENTS]");
    return 2;
  }
  if (ogham::simulate(*segments)) return 0;
  fmt::println(stderr, "The cluster did not end with two copies of every segment.");
  return 1;
}
