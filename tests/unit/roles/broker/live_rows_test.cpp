#include <map>

#include <gmock/gmock.h>

#include "roles/broker/gather.h"
#include "roles/broker/query_transport.h"
#include "roles/broker/records.h"
#include "roles/fragment_server.h"
#include "segment/writer.h"
#include "vectors.h"

namespace ogham {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr SequenceId kSequence = 7;

std::shared_ptr<const Segment> piece(std::size_t rows, const Value& n = std::int64_t{1},
                                     Type type = kLongType) {
  const std::vector<EncodedColumn> columns = {
      encode_column(std::string(kTimeColumn),
                    Vector::constant(kTimestampType, std::int64_t{0}, rows)),
      encode_column("n", Vector::constant(type, n, rows))};
  return open_segment_bytes(write_segment_bytes(columns), "test");
}

/// A process with a Historical and realtime nodes.
struct Process final : SegmentShelf {
  Process(const std::string& address, MemoryBudget& memory)
      : server(address, this, &board, memory) {}

  std::shared_ptr<const Segment> find(const SegmentId& /*id*/) const override { return loaded; }
  void note_damage(const Error& /*error*/) override {}

  std::shared_ptr<const Segment> loaded;
  LiveBoard board{[](const std::vector<SequenceId>& /*sequences*/) {}};
  std::optional<LiveBoard::Posting> posting;
  FragmentServer server;
};

class LiveQueries : public testing::Test, public QueryTransport {
 public:
  std::unique_ptr<FragmentStream> run_fragment(const std::string& server, FragmentRequest request,
                                               const QueryContext& context) override {
    return process(server).server.run(std::move(request), context);
  }

 protected:
  Process& process(const std::string& address) {
    return processes_.try_emplace(address, address, memory_).first->second;
  }

  void show(LiveStage stage, bool due) {
    record_.live = {.sequence = kSequence, .stage = stage};
    record_.due = due;
    record_.file = record_.is_pending() ? std::nullopt : due_segment({0, 1}).file;
    view_ = view_.with({record_});
  }

  void post(const std::string& address, LiveStage stage,
            std::vector<std::shared_ptr<const Segment>> pieces) {
    Process& node = process(address);
    node.posting.emplace(node.board, kSequence,
                         LiveRows{.stage = stage, .pieces = {{0, std::move(pieces)}}});
    notices_.push_back({.address = address, .sequences = {kSequence}});
    locations_.update_live(notices_);
  }

  std::int64_t count(CacheUse cache = {}) {
    const Fragment fragment = {
        .datasource = "t",
        .intervals = {kEternity},
        .columns = view_.schema()->fields,
        .filter = make_conjunction({}),
        .output = AggregateStep{.aggregates = {resolve_aggregate("count", {})}}};
    // Allowed only so that the wait is short: close() says if any was missing.
    MissingSegments missing(true);
    const QueryContext context = {.workers = workers_, .memory = memory_, .cancellation = never_};
    const auto is_superseded = [this](const SegmentRecord& /*known*/) { return superseded_; };
    const auto rows =
        gather(fragment, view_.select(fragment.intervals),
               {locations_, *this, missing, context, is_superseded, nullptr, {}}, cache);
    const auto total = std::get<std::int64_t>(rows_of(*rows).at(0).at(0));
    return missing.close().empty() ? total : kMissing;
  }

  static constexpr std::int64_t kMissing = -1;

  WorkerPool workers_{2};
  MemoryBudget memory_{std::size_t{1} << 30, "--memory"};
  Cancellation never_;
  std::map<std::string, Process> processes_;
  std::vector<LiveNotice> notices_;
  SegmentLocations locations_;
  SegmentRecord record_ = due_segment({0, 1});
  TableView view_;
  bool superseded_ = false;
};

TEST_F(LiveQueries, ReadEveryPieceAndCacheNone) {
  const std::unique_ptr<ResultCache> cache = make_memory_cache(std::size_t{1} << 20);
  const CacheUse use = {.to_read = cache.get(), .to_fill = cache.get()};
  show(LiveStage::kOpen, true);
  post("node", LiveStage::kOpen, {});
  EXPECT_EQ(count(use), 0);
  post("node", LiveStage::kOpen, {piece(3), piece(4)});
  EXPECT_EQ(count(use), 7);
  post("node", LiveStage::kOpen, {piece(7), piece(1)});
  EXPECT_EQ(count(use), 8);
}

TEST_F(LiveQueries, PassOverAReplicaThatLagsBehindTheView) {
  for (const LiveStage stage : {LiveStage::kClosed, LiveStage::kPublished}) {
    show(stage, true);
    for (const bool first_lags : {false, true}) {
      post(first_lags ? "a" : "b", LiveStage::kOpen, {piece(2)});
      post(first_lags ? "b" : "a", stage, {piece(5)});
      EXPECT_EQ(count(), 5);
    }
  }
}

TEST_F(LiveQueries, CountRowsOnceWhileBothANodeAndAHistoricalHaveThem) {
  show(LiveStage::kPublished, true);
  post("node", LiveStage::kPublished, {piece(5)});
  const std::map<std::string, Inventory::Server> servers = {{"historical", {}}};
  locations_.update(servers, {{.address = "historical", .added = {record_.id}}}, {});
  EXPECT_EQ(count(), 5);  // Though the Historical turns out to lack it.
  process("historical").loaded = piece(5);
  EXPECT_EQ(count(), 5);
  process("node").posting.reset();
  EXPECT_EQ(count(), 5);
}

TEST_F(LiveQueries, LeaveOutADeadTasksRowsOnlyOnceTheStoreHasBeenReadAgain) {
  show(LiveStage::kOpen, false);
  post("peon", LiveStage::kOpen, {piece(5)});
  process("peon").posting.reset();
  EXPECT_EQ(count(), kMissing);
  locations_.update_live({});
  EXPECT_EQ(count(), kMissing);
  locations_.note_view_read_after(locations_.revision());
  EXPECT_EQ(count(), 0);
}

TEST_F(LiveQueries, NeverLeaveOutPushedRows) {
  show(LiveStage::kOpen, true);
  post("owner", LiveStage::kOpen, {piece(5)});
  locations_.update_live({});
  locations_.note_view_read_after(locations_.revision());
  EXPECT_EQ(count(), 5);  // It has only lost touch with coordination.
  process("owner").posting.reset();
  EXPECT_EQ(count(), kMissing);
}

TEST_F(LiveQueries, StartAgainRatherThanNarrowAColumn) {
  show(LiveStage::kOpen, true);
  post("node", LiveStage::kOpen, {piece(1), piece(1, 0.5, kDoubleType)});
  superseded_ = true;
  EXPECT_THAT([&] { count(); }, ThrowsMessage<OutdatedView>(HasSubstr("changed")));
}

}  // namespace
}  // namespace ogham
