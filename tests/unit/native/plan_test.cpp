#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <boost/json/value.hpp>
#include <gtest/gtest.h>

#include "base/time_text.h"
#include "native/query.h"
#include "plan/builder.h"
#include "plan/split.h"
#include "plan/step_text.h"
#include "sql/sql.h"

// Pruning, indexes, dictionary ids and the cache all go by the fragment. So a native query has them
// if its fragment is that of the same query in SQL.

namespace ogham {
namespace {

class OneTable final : public Catalog {
 public:
  std::shared_ptr<const TableSchema> find_table(std::string_view /*name*/) const override {
    return std::make_shared<TableSchema>(TableSchema{
        .fields = {{"__time", kTimestampType}, {"page", kStringType}, {"n", kLongType}}});
  }
  std::vector<std::string> table_names() const override { return {"t"}; }
};

class NoRows final : public BatchStream {
 public:
  std::optional<Batch> next() override { return std::nullopt; }
};

/// Of the plan's aggregate, which must run where the segments are.
std::string describe_fragment(const Plan& plan) {
  const auto* aggregate = std::get_if<AggregateStep>(&plan.step);
  if (aggregate == nullptr) return describe_fragment(plan.inputs.at(0));
  const std::optional<Fragment> fragment = fuse_aggregate(plan.inputs[0], *aggregate);
  if (!fragment) return "none";
  const std::vector<std::string> names = names_of(fragment->columns);
  std::string text = describe_aggregate(std::get<AggregateStep>(fragment->output), names);
  text += " where " + describe(fragment->filter, names);
  for (const Interval interval : fragment->intervals) text += " in " + format_interval(interval);
  return text;
}

void expect_same_fragment(const std::string& fields, std::string_view sql) {
  const OneTable catalog;
  std::string native_fragment;
  const native::Host host = {
      .catalog = catalog,
      .run =
          [&](const Plan& plan) {
            native_fragment = describe_fragment(plan);
            return std::make_unique<NoRows>();
          },
      .segments = [](auto...) { return std::vector<native::SegmentFacts>(); }};
  const boost::json::value query = parse_json(
      R"({"dataSource": "t", "intervals": "2024/2025",
          "aggregations": [{"type": "longSum", "name": "sum", "fieldName": "n"}], )" +
          fields + "}",
      "The query");
  std::string reply;
  native::answer(JsonField(&query, ""), host, reply, [] {});
  EXPECT_EQ(native_fragment, describe_fragment(plan_sql(sql, catalog, {})));
  EXPECT_TRUE(native_fragment.contains(" in 2024-")) << native_fragment;
}

TEST(NativePlan, TimeseriesGroupsByTimeBucket) {
  expect_same_fragment(
      R"("queryType": "timeseries", "granularity": "day", "context": {"skipEmptyBuckets": true},
         "filter": {"type": "in", "dimension": "page", "values": ["a", "b"]})",
      R"(SELECT TIME_FLOOR(__time, 'P1D'), SUM(n) FROM t
         WHERE TIME_IN_INTERVAL(__time, '2024/2025') AND page IN ('a', 'b') GROUP BY 1)");
}

TEST(NativePlan, TopNGroupsByTheStoredColumn) {
  expect_same_fragment(
      R"("queryType": "topN", "dimension": "page", "metric": "sum", "threshold": 3,
         "filter": {"type": "bound", "dimension": "n", "lower": "5", "ordering": "numeric"})",
      R"(SELECT page, SUM(n) FROM t WHERE TIME_IN_INTERVAL(__time, '2024/2025') AND n >= 5
         GROUP BY 1 ORDER BY 2 DESC LIMIT 3)");
}

TEST(NativePlan, ExpressionsKeepTheirTimesAndConditions) {
  expect_same_fragment(
      R"json("queryType": "groupBy", "dimensions": [{"dimension": "hour", "outputType": "LONG"}],
         "virtualColumns": [{"type": "expression", "name": "hour", "outputType": "LONG",
                             "expression": "timestamp_floor(__time, 'PT1H')"}],
         "filter": {"type": "expression",
                    "expression": "page == 'a' && __time < timestamp('2024-02')"})json",
      R"(SELECT TIMESTAMP_TO_MILLIS(TIME_FLOOR(__time, 'PT1H')), SUM(n) FROM t
         WHERE TIME_IN_INTERVAL(__time, '2024/2025') AND page = 'a' AND __time < '2024-02'
         GROUP BY 1)");
}

}  // namespace
}  // namespace ogham
