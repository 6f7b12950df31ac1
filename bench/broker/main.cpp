// Times what a Broker does with a datasource of many segments. Usage: bench_broker [SEGMENTS]

#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "roles/broker/locations.h"

namespace ogham {
namespace {

constexpr std::uint32_t kPartitions = 40;  // Of each hour.
constexpr std::size_t kSegmentsPerDay = 24 * kPartitions;
constexpr std::size_t kServers = 100;
constexpr int kRounds = 1000;

std::vector<SegmentRecord> segments_of_day(Millis day, Millis version) {
  static const auto kFields = std::make_shared<const std::vector<Field>>(
      std::vector<Field>{{.name = std::string(kTimeColumn), .type = kTimestampType}});
  std::vector<SegmentRecord> segments;
  for (Millis hour = day * 24; hour < (day + 1) * 24; ++hour) {
    for (std::uint32_t partition = 0; partition < kPartitions; ++partition) {
      const SegmentId id = {
          .datasource = "events",
          .interval = {.start = hour * kMillisPerHour, .end = (hour + 1) * kMillisPerHour},
          .version = version,
          .partition = partition};
      segments.push_back({.id = id,
                          .core_partitions = kPartitions,
                          .file = StoredFile{.key = id.to_string()},
                          .fields = kFields,
                          .due = true});
    }
  }
  return segments;
}

class Simulation {
 public:
  /// Has each segment announced by two servers, and tells the view of them twice, as a publication
  /// does: when they are used, and when they are due. Returns the nanoseconds that it took.
  std::uint64_t publish(std::vector<SegmentRecord> segments) {
    std::vector<Inventory::Change> changes(kServers);
    for (std::size_t server = 0; server < kServers; ++server) {
      changes[server].address = fmt::format("10.0.0.{}:8083", server);
      servers_.try_emplace(changes[server].address);
    }
    for (const SegmentRecord& segment : segments) {
      const std::size_t first = random_() % kServers;
      changes[first].added.push_back(segment.id);
      changes[(first + 1 + (random_() % (kServers - 1))) % kServers].added.push_back(segment.id);
    }
    std::vector<SegmentRecord> not_yet_due = segments;
    for (SegmentRecord& segment : not_yet_due) segment.due = false;

    const Stopwatch stopwatch;
    view_ = view_.with({.segments = std::move(not_yet_due)});
    locations_.update(servers_, std::move(changes), {});
    view_ = view_.with({.segments = std::move(segments)});
    return stopwatch.nanos();
  }

  std::uint64_t resolve(Millis day) const {
    const Interval interval = {.start = day * kMillisPerDay, .end = (day + 1) * kMillisPerDay};
    const Stopwatch stopwatch;
    const std::vector<Slice> slices = view_.tables.at("events")->select({&interval, 1}).slices;
    std::vector<std::uint32_t> places(slices.size());
    std::ranges::iota(places, 0);
    const SegmentLocations::Choice choice = locations_.choose(slices, places, {});
    const std::uint64_t nanos = stopwatch.nanos();
    ensure(slices.size() == kSegmentsPerDay && choice.unserved.empty(), "a day is not whole");
    return nanos;
  }

  Millis any_day_before(Millis end) { return static_cast<Millis>(random_() % end); }

 private:
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): runs must be alike.
  View view_;
  std::map<std::string, Inventory::Server> servers_;
  SegmentLocations locations_;
};

void print_row(std::string_view name, std::vector<std::uint64_t> nanos) {
  std::ranges::sort(nanos);
  const auto millis = [&](std::size_t percent) {
    return static_cast<double>(nanos[nanos.size() * percent / 100]) / 1e6;
  };
  fmt::println("| {} | {:.2f} | {:.2f} |", name, millis(50), millis(99));
}

void run(std::size_t segments_wanted) {
  const auto days = static_cast<Millis>((segments_wanted / kSegmentsPerDay) + 1);
  Simulation broker;
  std::vector<SegmentRecord> all;
  for (Millis day = 0; day < days; ++day) all.append_range(segments_of_day(day, 0));
  fmt::println(
      "| {} segments on {} servers, ms | median | 99th percentile |\n| --- | ---: | ---: |",
      all.size(), kServers);
  broker.publish(std::move(all));

  std::vector<std::uint64_t> nanos(kRounds);
  std::ranges::generate(nanos, [&] { return broker.resolve(broker.any_day_before(days)); });
  print_row(fmt::format("Resolving one day, of {} segments", kSegmentsPerDay), nanos);

  nanos.resize(kRounds / 10);
  Millis version = 0;
  std::ranges::generate(nanos, [&] {
    return broker.publish(segments_of_day(broker.any_day_before(days), ++version));
  });
  print_row("Taking in a new version of one day", nanos);
}

}  // namespace
}  // namespace ogham

int main(int count, char** arguments) {
  const auto segments = count > 1 ? ogham::parse_long(arguments[1]) : 1'000'000;
  if (!segments || *segments < 1) {
    fmt::println(stderr, "usage: bench_broker [SEGMENTS]");
    return 2;
  }
  ogham::run(*segments);
}
