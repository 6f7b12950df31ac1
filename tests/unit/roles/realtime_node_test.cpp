#include "roles/peon/realtime/realtime_node.h"

#include <atomic>
#include <numeric>
#include <random>
#include <ranges>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backends/storage/local_files.h"
#include "base/file.h"
#include "base/hash.h"
#include "named_rows.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using Ids = std::vector<std::int64_t>;

void wait_until(const std::function<bool()>& condition) {
  for (const Stopwatch waiting; !condition();
       std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    ASSERT_LT(waiting.millis(), 2 * kMillisPerMinute) << "gave up waiting";
  }
}

Ids ids_below(std::int64_t end) {
  return {std::from_range, std::views::iota(std::int64_t{0}, end)};
}

Ids ids_in(const Segment& segment) {
  const Vector ids = segment.find_column("id")->read(Rows::range(0, segment.row_count()));
  return {std::from_range, ids.values<std::int64_t>()};
}

/// The Overlord's side of the calls, with the faults that a test asks for.
class Desk {
 public:
  StreamReply answer(const StreamCall& call) {
    const std::scoped_lock lock(mutex_);
    return std::visit([&](const auto& request) { return act(request); }, call.request);
  }

  std::vector<std::string> events() const {
    const std::scoped_lock lock(mutex_);
    return events_;
  }

  std::vector<SlotFile> files(SequenceId sequence) const {
    const std::scoped_lock lock(mutex_);
    return published_.at(sequence).files;
  }

  std::atomic<bool> refuses_to_publish = false;
  std::atomic<int> replies_to_lose = 0;
  std::atomic<bool> is_fenced = false;
  std::atomic<bool> has_handed_off = false;

 private:
  StreamReply act(const AllocateSlots& request) {
    std::vector<Slot>& slots = slots_[request.sequence];
    for (const SlotWish& wish : request.wishes) {
      if (std::ranges::contains(slots, wish.preferred, &Slot::rows)) continue;
      slots.push_back({.number = static_cast<std::uint32_t>(slots.size()), .rows = wish.preferred});
    }
    return SlotGrants{.slots = slots, .change = ++change_};
  }

  StreamReply act(const PublishSequence& request) {
    if (is_fenced) fail(ErrorKind::kConflict, "This task has ended.");
    if (refuses_to_publish) fail(ErrorKind::kUnavailable, "There is no Overlord.");
    const auto [stored, is_new] = published_.try_emplace(request.sequence, request.output);
    if (is_new) {
      events_.push_back(
          fmt::format("publish {} of {} rows", request.sequence, request.output.counts.processed));
    }
    if (replies_to_lose-- > 0) fail(ErrorKind::kUnavailable, "The reply was lost.");
    PublishedKeys keys;
    for (const SlotFile& file : stored->second.files) keys.keys.push_back(file.file.key);
    return keys;
  }

  StreamReply act(const CheckHandOff& /*request*/) const {
    return HandOff{.done = has_handed_off, .unloaded_rows = 3};
  }

  StreamReply act(const ReportRejects& request) {
    events_.push_back(fmt::format("reject {}", request.rows.size()));
    return Done();
  }

  static StreamReply act(const auto& /*request*/) { return true; }

  mutable std::mutex mutex_;
  ChangeId change_ = 0;
  std::map<SequenceId, std::vector<Slot>> slots_;
  std::map<SequenceId, SequenceOutput> published_;
  std::vector<std::string> events_;
};

/// One process, with its own board, memory and disk.
struct Process {
  Process(Desk& desk, DeepStorage& storage, std::size_t memory_bytes)
      : memory(memory_bytes, "--memory"),
        host({.call_overlord = [&desk](const TaskAction& action) -> TaskActionReply {
                return desk.answer(std::get<StreamCall>(action.request));
              },
              .storage = storage,
              .pool = pool,
              .memory = memory,
              .board = board,
              .scratch_folder = scratch}) {}

  std::unique_ptr<RealtimeNode> start(SequenceId sequence = 1, RealtimeOptions options = {}) {
    options.datasource = "d";
    auto node = std::make_unique<RealtimeNode>(host, std::move(options));
    node->open({.id = sequence}, schema.sink);
    node->start_serving();
    return node;
  }

  RealtimeNode::Prepared prepare(RealtimeNode& node, const std::vector<std::string>& texts) {
    const StreamRows rows = StreamParser(schema, JsonFormat()).parse(messages_of(texts), pool);
    return node.prepare({&rows, 1});
  }

  /// The rows are spread over two days.
  void write(RealtimeNode& node, std::int64_t first, std::int64_t count) {
    std::vector<std::string> texts;
    for (std::int64_t id = first; id < first + count; ++id) {
      texts.push_back(fmt::format(R"({{"__time":{},"id":{},"text":"{:x}"}})",
                                  ((id % 2) * kMillisPerDay) + (id / 7), id, hash_word(id)));
    }
    node.commit(prepare(node, texts));
  }

  std::shared_ptr<const LiveRows> served(SequenceId sequence = 1) const {
    return board.find({sequence})[sequence];
  }

  Ids served_ids(SequenceId sequence = 1) const {
    const std::shared_ptr<const LiveRows> rows = served(sequence);
    Ids ids;
    for (const auto& piece : rows->pieces | std::views::values | std::views::join)
      ids.append_range(ids_in(*piece));
    std::ranges::sort(ids);
    return ids;
  }

  DataSchema schema = discovering_schema();
  ScratchFolder folder{testing::TempDir()};
  std::string scratch = folder.path() + "/scratch";
  WorkerPool pool{2};
  MemoryBudget memory;
  LiveBoard board{[](const std::vector<SequenceId>&) {}};
  RealtimeHost host;
};

struct RealtimeNodes : testing::Test {
  Ids published_ids(SequenceId sequence) const {
    Ids ids;
    for (const SlotFile& file : desk.files(sequence)) {
      const ScratchFolder copies(folder.path());
      const std::string path = copies.path() + "/segment";
      storage->fetch(file.file.key, path);
      EXPECT_EQ(hash_bytes(MappedFile(path).bytes()), file.file.hash);
      EXPECT_NE(open_segment(path)->find_column("text")->index(), nullptr);
      ids.append_range(ids_in(*open_segment(path)));
    }
    std::ranges::sort(ids);
    return ids;
  }

  ScratchFolder folder{testing::TempDir()};
  std::unique_ptr<DeepStorage> storage = open_folder_storage(folder.path() + "/deep");
  Desk desk;
  Process process{desk, *storage, 1 << 30};
};

TEST_F(RealtimeNodes, ServeEveryRowOnceFromCommitToHandOff) {
  std::string log;
  const auto node = process.start(1, {.log = [&](std::string_view line) { log = line; }});
  std::mt19937 random(1);
  std::int64_t rows = 0;
  for (int round = 0; round < 150; ++round) {
    const auto count = static_cast<std::int64_t>(1 + (random() % 60));
    process.write(*node, rows, count);
    ASSERT_EQ(process.served_ids(), ids_below(rows += count));
  }
  wait_until([&] { return process.served()->pieces.at(0).size() < 16; });

  node->close();
  wait_until([&] {
    EXPECT_EQ(process.served_ids(), ids_below(rows));
    return node->status().handing_off == 1;
  });
  EXPECT_EQ(process.served()->stage, LiveStage::kPublished);
  EXPECT_EQ(published_ids(1), ids_below(rows));
  EXPECT_THAT(list_folder(process.scratch), IsEmpty());

  desk.has_handed_off = true;
  wait_until([&] { return node->status().handing_off == 0 && process.memory.used_bytes() == 0; });
  EXPECT_EQ(process.served(), nullptr);
  EXPECT_THAT(log, HasSubstr("3 row(s) of sequence 1 are stored, but no load rule covers them"));
}

TEST_F(RealtimeNodes, ShowNothingThatIsOnlyPreparedOrReplayed) {
  RealtimeNode node(process.host, {});
  node.open({.id = 1}, process.schema.sink);
  process.write(node, 0, 2);
  EXPECT_EQ(process.served(), nullptr);
  node.start_serving();

  const ChangeId change = process.prepare(node, {R"({"__time":0,"id":9})"}).needed_change();
  EXPECT_GT(change, 0);
  EXPECT_TRUE(node.await_brokers(change));
  EXPECT_EQ(process.prepare(node, {R"({"__time":0,"id":9})"}).needed_change(), 0);
  EXPECT_EQ(process.served_ids(), ids_below(2));
  EXPECT_EQ(node.status().counts.processed, 2);
}

TEST_F(RealtimeNodes, PublishInOrderAfterAnOutageAndRejectedRowsFirst) {
  desk.refuses_to_publish = true;
  const auto node = process.start();
  std::atomic<int> published = 0;
  for (SequenceId id = 1; id <= 3; ++id) {
    EXPECT_FALSE(node->is_overloaded());
    if (id == 1) node->commit(process.prepare(*node, std::vector<std::string>(1500, "bad")));
    if (id != 2) process.write(*node, 0, id);
    node->close({}, [&, id] { EXPECT_EQ(++published, id); });
    node->open({.id = id + 1}, process.schema.sink);
  }
  EXPECT_TRUE(node->is_overloaded());
  wait_until([&] { return node->status().trouble == "There is no Overlord."; });

  desk.replies_to_lose = 2;
  desk.refuses_to_publish = false;
  wait_until([&] { return node->status().handing_off == 3 && node->status().trouble.empty(); });
  EXPECT_THAT(desk.events(), ElementsAre("reject 1000", "publish 1 of 1 rows",
                                         "publish 2 of 0 rows", "publish 3 of 3 rows"));
  EXPECT_EQ(published, 3);
  EXPECT_EQ(published_ids(1), ids_below(1));
}

TEST_F(RealtimeNodes, AReplicaThatLosesClaimsOnlyTheRowsThatWerePublished) {
  const auto winner = process.start();
  process.write(*winner, 0, 10);
  winner->close();
  wait_until([&] { return winner->status().handing_off == 1; });

  for (const bool is_faithful : {true, false}) {
    Process other(desk, *storage, 1 << 30);
    const auto replica = other.start();
    other.write(*replica, 4, is_faithful ? 6 : 5);
    other.write(*replica, 0, 4);
    replica->close();
    wait_until([&] { return replica->status().handing_off == 1; });
    EXPECT_EQ(other.served()->stage, is_faithful ? LiveStage::kPublished : LiveStage::kClosed);
    wait_until([&] { return storage->list("segments").size() == 2; });
  }
  EXPECT_EQ(published_ids(1), ids_below(10));
}

TEST_F(RealtimeNodes, StopWhenFencedOff) {
  desk.is_fenced = true;
  const auto node = process.start();
  process.write(*node, 0, 1);
  node->close();
  node->open({.id = 2}, process.schema.sink);
  wait_until([&] { return node->status().failure.has_value(); });
  EXPECT_EQ(node->status().failure->kind(), ErrorKind::kConflict);
  EXPECT_THROW(process.write(*node, 1, 1), Error);
}

TEST_F(RealtimeNodes, HoldTheWriterBackWhileNeitherMemoryNorDiskHasRoom) {
  Process small(desk, *storage, 2 << 20);
  File::create(small.scratch);  // It is in the way of the folder.
  const auto node = small.start();
  std::int64_t rows = 0;
  for (; !node->is_overloaded(); rows += 2000) small.write(*node, rows, 2000);
  wait_until([&] { return !node->status().trouble.empty(); });
  EXPECT_EQ(small.served_ids(), ids_below(rows));

  remove_path(small.scratch);
  for (const std::int64_t end = 4 * rows; rows < end; rows += 2000) {
    wait_until([&] { return !node->is_overloaded(); });
    small.write(*node, rows, 2000);
  }
  EXPECT_TRUE(node->is_due_to_close()) << "a slot has more than memory lets it merge";
  node->close();
  wait_until([&] { return node->status().handing_off == 1; });
  EXPECT_EQ(published_ids(1), ids_below(rows));
}

TEST_F(RealtimeNodes, MoveAQuietSlotToDiskAndPublishThatFile) {
  const auto node = process.start();
  process.write(*node, 0, 35'000);
  process.write(*node, 35'000, 35'000);
  wait_until([&] { return process.memory.used_bytes() < 10'000; });
  const std::shared_ptr<const LiveRows> quiet = process.served();
  ASSERT_THAT(quiet->pieces.at(0), SizeIs(1));

  node->close();
  wait_until([&] { return node->status().handing_off == 1; });
  EXPECT_EQ(process.served()->pieces, quiet->pieces);
  EXPECT_EQ(published_ids(1), ids_below(70'000));
}

TEST_F(RealtimeNodes, CastAValueOnlyOnceWheneverPiecesAreMerged) {
  const auto node = process.start();
  const auto parse = [&](std::string_view value) {
    const std::vector<std::string> texts = {fmt::format(R"({{"__time":0,"x":{}}})", value)};
    return StreamParser(process.schema, JsonFormat()).parse(messages_of(texts), process.pool);
  };
  for (int i = 0; i < 8; ++i) node->commit(node->prepare(std::array{parse("7"), parse("1.5")}));
  wait_until([&] { return process.served()->pieces.at(0).size() <= 2; });
  node->commit(node->prepare(std::array{parse("\"a\"")}));
  node->close();
  wait_until([&] { return node->status().handing_off == 1; });

  std::map<Value, int> counts;
  for (NamedRow row : named_rows(*process.served()->pieces.at(0).at(0))) ++counts[row["x"]];
  EXPECT_EQ(counts, (std::map<Value, int>{{"1.5", 8}, {"7", 8}, {"a", 1}}));
}

TEST_F(RealtimeNodes, KeepPiecesFewThoughTheirTypesKeepChanging) {
  const auto node = process.start();
  for (unsigned kinds = 0; kinds < 128; ++kinds) {
    std::string text = R"({"__time":0)";
    for (unsigned bit = 0; bit < 7; ++bit)
      text += fmt::format(R"(,"x{}":{})", bit, ((kinds >> bit) & 1) != 0 ? "1" : "0.5");
    node->commit(process.prepare(*node, {text + "}"}));
  }
  wait_until([&] { return process.served()->pieces.at(0).size() <= 64; });
}

TEST_F(RealtimeNodes, AreDueToCloseAtEachLimit) {
  SequenceId sequence = 0;
  const auto is_due = [&](const RealtimeOptions& options, std::int64_t rows) {
    const auto node = process.start(++sequence, options);
    process.write(*node, 0, rows);
    return node->is_due_to_close();
  };
  EXPECT_FALSE(is_due({.age_max = 0}, 0));
  EXPECT_TRUE(is_due({.age_max = 0}, 1));
  EXPECT_FALSE(is_due({.rows_max = 10}, 9));
  EXPECT_TRUE(is_due({.rows_max = 10}, 10));
  EXPECT_FALSE(is_due({.slots_max = 2}, 1));
  EXPECT_TRUE(is_due({.slots_max = 2}, 2));
  process.schema.sink.rows_per_segment = 5;
  EXPECT_FALSE(is_due({}, 8));
  EXPECT_TRUE(is_due({}, 9));
}

TEST_F(RealtimeNodes, ShareAFewThreadsAndCanBeDroppedAtAnyStep) {
  const std::size_t threads = list_folder("/proc/self/task").size();
  std::vector<std::unique_ptr<RealtimeNode>> nodes;
  for (SequenceId id = 1; id <= 100; ++id) {
    nodes.push_back(process.start(id));
    process.write(*nodes.back(), 0, 10);
    if (id % 2 == 0) nodes.back()->close();
  }
  EXPECT_THAT(list_folder("/proc/self/task"), SizeIs(testing::Le(threads + 30)))
      << "deep storage has some";
  nodes.clear();
  EXPECT_EQ(process.memory.used_bytes(), 0);
  EXPECT_THAT(list_folder(process.scratch), IsEmpty());
}

}  // namespace
}  // namespace ogham
