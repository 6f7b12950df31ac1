#include "roles/overlord/supervisor/lane.h"

#include <random>
#include <set>

#include <gmock/gmock.h>

#include "base/error.h"
#include "ingest/kafka/lane_cursor.h"

namespace ogham {
namespace {

constexpr std::size_t kParts = 2;
constexpr std::int64_t kLogEnd = 200;

using Taken = std::set<std::pair<std::size_t, std::int64_t>>;

/// Replicas that read, pause and beat in any order, over partitions with gaps.
class LaneSimulation {
 public:
  explicit LaneSimulation(unsigned seed) : chance_(seed) {
    for (std::size_t part = 0; part < kParts; ++part) {
      for (std::int64_t offset = 0; offset < kLogEnd; ++offset) {
        if (chance_() % 3 != 0) log_.emplace(part, offset);
      }
    }
    lane_.sequences = {{.id = 1, .start = {{"a", 0}, {"b", 0}}}};
  }

  void run() {
    while (!std::ranges::all_of(readers_, &Reader::has_finished)) {
      const std::size_t which = chance_() % readers_.size();
      Reader& reader = readers_[which];
      const auto action = chance_() % 40;
      if (action == 0) reader.cursor.pause();
      if (action < 6) beat(reader, lane_.replicas[std::to_string(which)]);
      if (action >= 6) read(reader);
    }
  }

  /// Each replica has, of each sequence, just the records between its start and its end.
  void check() {
    EXPECT_GT(lane_.sequences.size(), 2U);
    for (const SequenceRecord& sequence : lane_.sequences) {
      Taken wanted;
      for (const auto& [part, offset] : log_) {
        const std::string name = part == 0 ? "a" : "b";
        if (offset >= sequence.start.at(name) && offset < sequence.end.at(name)) {
          wanted.emplace(part, offset);
        }
      }
      for (Reader& reader : readers_) EXPECT_EQ(reader.taken[sequence.id], wanted);
    }
  }

 private:
  struct Reader {
    LaneCursor cursor;
    bool joined = false;
    std::map<SequenceId, Taken> taken;

    bool has_finished() const { return joined && cursor.current() == nullptr; }
  };

  void read(Reader& reader) {
    LaneCursor& cursor = reader.cursor;
    if (cursor.is_complete()) cursor.advance();
    if (!cursor.wants_records()) return;
    const std::size_t part = chance_() % kParts;
    const auto next = log_.lower_bound({part, cursor.position(part)});
    const bool at_end = next == log_.end() || next->first != part;
    const KafkaRecord record = {
        .source = part, .offset = at_end ? kLogEnd : next->second, .is_mark = at_end};
    if (cursor.take(record) == LaneCursor::Verdict::kTaken) {
      EXPECT_TRUE(reader.taken[cursor.current()->id].insert(*next).second);
    }
  }

  void beat(Reader& reader, LaneTask& replica) {
    LaneCursor& cursor = reader.cursor;
    replica.may_be_reading = true;
    replica.last = {.open = cursor.open_sequence(),
                    .paused = cursor.is_paused(),
                    .positions = cursor.positions()};
    lane_.closing |= lane_.has_proposed(replica);
    if (const std::optional<Positions> end = lane_.agreed_end()) close(*end);

    const SequenceId first = std::exchange(reader.joined, true) ? replica.last.open : 1;
    if (first != 0) cursor.learn(std::span(lane_.sequences).subspan(first - 1));
    if (lane_.closing) cursor.pause();
  }

  void close(const Positions& end) {
    lane_.sequences.back().state = SequenceState::kClosed;
    lane_.sequences.back().end = end;
    lane_.closing = false;
    if (end == Positions{{"a", kLogEnd}, {"b", kLogEnd}}) return;
    lane_.sequences.push_back({.id = std::ssize(lane_.sequences) + 1, .start = end});
  }

  std::mt19937 chance_;
  Taken log_;
  Lane lane_;
  std::array<Reader, 3> readers_;
};

TEST(Lane, ReplicasCutTheirSequencesAlike) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    SCOPED_TRACE(seed);
    LaneSimulation simulation(seed);
    simulation.run();
    simulation.check();
  }
}

TEST(Lane, AReplicaRefusesAnEndThatItHasPassed) {
  std::vector<SequenceRecord> news = {{.id = 1, .start = {{"a", 0}}}};
  LaneCursor cursor;
  cursor.learn(news);
  cursor.take({.offset = 5});
  news[0].state = SequenceState::kClosed;
  news[0].end = {{"a", 5}};
  EXPECT_THROW(cursor.learn(news), Error);
}

}  // namespace
}  // namespace ogham
