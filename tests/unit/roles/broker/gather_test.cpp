// The Broker's choice of servers and its retries, over real segments on servers that fail on cue.

#include "roles/broker/gather.h"

#include <numeric>
#include <ranges>

#include <gmock/gmock.h>

#include "exec/fragment_runner.h"
#include "exec/stream.h"
#include "roles/broker/query_transport.h"
#include "roles/broker/records.h"
#include "segment/writer.h"
#include "vectors.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::int64_t kSegments = 6;
constexpr std::int64_t kRowsEach = 5000;

/// Fails where its next piece or its end would be, once it has given `pieces`.
class FailingStream final : public FragmentStream {
 public:
  FailingStream(std::unique_ptr<FragmentStream> source, int pieces)
      : source_(std::move(source)), pieces_(pieces) {}

  std::optional<FragmentPiece> next() override {
    if (pieces_-- == 0) fail(ErrorKind::kUnavailable, "It died.");
    return source_->next();
  }
  FragmentStats stats() const override { return source_->stats(); }

 private:
  std::unique_ptr<FragmentStream> source_;
  int pieces_;
};

class Gathers : public testing::Test, public QueryTransport {
 public:
  std::unique_ptr<FragmentStream> run_fragment(const std::string& server, FragmentRequest request,
                                               const QueryContext& context) override {
    std::vector<SegmentSlice> slices;
    for (const auto& [id, interval, live] : request.slices) {
      if (lacking_.contains({server, id})) {
        throw SlicesLacking(server, {static_cast<std::uint32_t>(slices.size())});
      }
      slices.push_back({.segment = segments_.at(id), .interval = interval});
    }
    for (const SliceId& slice : request.slices) asked_[server].push_back(slice.segment);
    auto stream = runner_.run(std::move(request.fragment), slices, context);
    if (!dies_after_.contains(server)) return stream;
    return std::make_unique<FailingStream>(std::move(stream), dies_after_[server]);
  }

 protected:
  Gathers() {
    std::vector<SegmentRecord> records;
    for (std::int64_t chunk = 0; chunk < kSegments; ++chunk) {
      Vector numbers = Vector::flat(kLongType, kRowsEach);
      std::ranges::iota(numbers.mutable_values<std::int64_t>(), chunk * kRowsEach);
      const std::vector<EncodedColumn> columns = {
          encode_column(std::string(kTimeColumn),
                        Vector::constant(kTimestampType, chunk, kRowsEach)),
          encode_column("n", numbers)};
      const SegmentId id = records.emplace_back(due_segment({chunk, chunk + 1})).id;
      segments_[id] = open_segment_bytes(write_segment_bytes(columns), "test");
      ids_.push_back(id);
    }
    view_ = view_.with(records);
  }

  void announce(const std::string& server, std::vector<SegmentId> ids, std::int32_t priority = 0) {
    servers_[server].notice = {
        .address = server, .run = std::to_string(++runs_), .priority = priority};
    locations_.update(servers_, {{.address = server, .added = std::move(ids)}}, {});
  }

  std::vector<Values> run(std::variant<RowsOutput, AggregateStep> output, CacheUse cache = {}) {
    asked_.clear();
    const Fragment fragment = {.datasource = "t",
                               .intervals = {kEternity},
                               .columns = view_.schema()->fields,
                               .filter = make_conjunction({}),
                               .output = std::move(output)};
    const QueryContext context = {.workers = workers_, .memory = memory_, .cancellation = never_};
    const auto is_superseded = [this](const SegmentRecord& known) {
      return known.id == superseded_;
    };
    const auto rows =
        gather(fragment, view_.select(fragment.intervals),
               {locations_, *this, missing_, context, is_superseded, nullptr, {}}, cache);
    std::vector<Values> result = rows_of(*rows);
    stats_ = rows->stats();
    return result;
  }

  static std::vector<Values> numbers_below(std::int64_t end) {
    return {std::from_range, std::views::iota(std::int64_t{0}, end) |
                                 std::views::transform([](std::int64_t n) { return Values{n}; })};
  }

  Expr n_ = make_column(1, kLongType);
  AggregateStep count_ = {.aggregates = {resolve_aggregate("count", {})}};
  std::vector<Values> whole_count_ = {{kSegments * kRowsEach}};

  std::vector<SegmentId> ids_;
  std::map<SegmentId, std::shared_ptr<const Segment>> segments_;
  TableView view_;
  std::map<std::string, Inventory::Server> servers_;
  int runs_ = 0;
  SegmentLocations locations_;
  SegmentId superseded_;
  std::map<std::string, int> dies_after_;
  std::set<std::pair<std::string, SegmentId>> lacking_;
  std::map<std::string, std::vector<SegmentId>> asked_;

  WorkerPool workers_{2};
  MemoryBudget memory_{std::size_t{1} << 30, "--memory"};
  Cancellation never_;
  FragmentRunner runner_{memory_};
  MissingSegments missing_{false};
  GatherStats stats_;
};

TEST_F(Gathers, SpreadOverEqualReplicasTheSameWayEachTime) {
  announce("a", ids_);
  announce("b", ids_);
  EXPECT_EQ(run(count_), whole_count_);
  const auto first = asked_;
  EXPECT_GE(std::min(asked_["a"].size(), asked_["b"].size()), 2);
  run(count_);
  EXPECT_EQ(asked_, first);
}

TEST_F(Gathers, PreferPriorityAndThenAvoidAServerThatFailed) {
  announce("a", ids_, 1);
  announce("b", ids_);
  dies_after_["a"] = 0;
  EXPECT_EQ(run(count_), whole_count_);
  EXPECT_EQ(asked_["a"], ids_);
  EXPECT_EQ(run(count_), whole_count_);
  EXPECT_FALSE(asked_.contains("a"));
}

TEST_F(Gathers, AskElsewhereOnlyForWhatAServerLacks) {
  announce("a", ids_, 1);
  announce("b", ids_);
  lacking_ = {{"a", ids_[2]}};
  EXPECT_EQ(run(count_), whole_count_);
  EXPECT_THAT(asked_["b"], ElementsAre(ids_[2]));
}

TEST_F(Gathers, TryAServerWhoseAnnouncementsVanishedOnlyAsALastResort) {
  announce("a", ids_, 1);
  announce("b", {ids_.begin() + 1, ids_.end()});
  servers_.erase("a");
  locations_.update(servers_, {{.address = "a", .removed = ids_}}, {});
  EXPECT_EQ(run(count_), whole_count_);
  EXPECT_THAT(asked_["a"], ElementsAre(ids_[0]));
}

TEST_F(Gathers, GiveEachRowOnceAndInOrderWhereverAServerDies) {
  announce("b", ids_);
  announce("c", ids_);
  for (const std::int64_t limit : {kSegments * kRowsEach, std::int64_t{12'345}}) {
    const std::vector<Values> expected = numbers_below(limit);
    for (int pieces = 0; pieces < 8; ++pieces) {
      announce("a", {ids_[0], ids_[1], ids_[4]}, 1);
      announce("b", {});
      dies_after_ = {{"a", pieces}, {"b", (pieces * 3) % 7}};
      ASSERT_TRUE(run(RowsOutput{.columns = {n_}, .limit = limit}) == expected) << pieces;
      ASSERT_GE(stats_.retries, 1);
    }
  }
}

TEST_F(Gathers, CountEachGroupOnceWhereverAServerDies) {
  const AggregateStep by_n = {.keys = {n_}, .aggregates = count_.aggregates};
  announce("b", ids_);
  announce("c", ids_);
  // With every segment a finishes the aggregates, and its successors must not.
  for (const std::ptrdiff_t share : {kSegments - 2, kSegments}) {
    for (const int pieces : {0, 1}) {
      announce("a", {ids_.begin(), ids_.begin() + share}, 1);
      dies_after_["a"] = pieces;
      const std::vector<Values> groups = run(by_n);
      EXPECT_EQ(stats_.retries, 1);
      EXPECT_EQ(groups.size(), kSegments * kRowsEach);
      EXPECT_EQ(std::ranges::count(groups, Value(1), [](const Values& row) { return row[1]; }),
                groups.size());
    }
  }
}

TEST_F(Gathers, CacheOnlyFromWholeRepliesAndOnlySmallResults) {
  const auto cache = make_memory_cache(1 << 20);
  const CacheUse both = {.to_read = cache.get(), .to_fill = cache.get()};
  announce("a", ids_, 1);
  announce("b", ids_);
  dies_after_["a"] = 3;
  EXPECT_EQ(run(count_, both), whole_count_);
  EXPECT_EQ(stats_.cache_misses, kSegments);
  EXPECT_EQ(run(count_, both), whole_count_);
  EXPECT_EQ(stats_.cache_hits, kSegments);
  EXPECT_TRUE(asked_.empty());

  for (int round = 0; round < 2; ++round) {
    EXPECT_EQ(run(AggregateStep{.keys = {n_}}, both).size(), kSegments * kRowsEach);
    EXPECT_EQ(stats_.cache_hits, 0);
  }
}

TEST_F(Gathers, NameWhatIsMissingOrFail) {
  announce("a", {ids_.begin() + 1, ids_.end()});
  const LoadFailure failure = {.segment = ids_[0], .lasting = true, .reason = "It is gone."};
  locations_.update(servers_, {}, {{.address = "a", .failures = {failure}}});
  const auto fails_by_name = ThrowsMessage<Error>(
      testing::AllOf(HasSubstr(ids_[0].to_string()), HasSubstr(failure.reason)));
  EXPECT_THAT([&] { run(count_); }, fails_by_name);

  missing_ = MissingSegments(true);
  EXPECT_THAT(run(count_), ElementsAre(Values{(kSegments - 1) * kRowsEach}));
  EXPECT_EQ(missing_.close(), R"({"missingSegments":[")" + ids_[0].to_string() + R"("]})");
  EXPECT_THAT([&] { run(count_); }, fails_by_name);  // The reply has begun.
}

TEST_F(Gathers, DoNotTakeARetiredSegmentForAMissingOne) {
  announce("a", {ids_.begin() + 1, ids_.end()});
  superseded_ = ids_[0];
  missing_ = MissingSegments(true);
  EXPECT_THROW(run(count_), OutdatedView);
}

TEST(MissingSegments, AreNamedInAsciiAndNeverInPart) {
  MissingSegments few(true);
  few.add({{.datasource = "é\"\U0001F600\x7F"}}, "");
  EXPECT_THAT(few.close(), HasSubstr(R"(["\u00e9\u0022\ud83d\ude00\u007f_1970)"));

  MissingSegments many(true);
  for (std::uint32_t partition = 0; partition < 2000; ++partition) {
    many.add({{.datasource = "t", .partition = partition}}, "");
  }
  EXPECT_THAT([&] { many.close(); }, ThrowsMessage<Error>(HasSubstr("and 1990 more")));
}

}  // namespace
}  // namespace ogham
