#include <random>
#include <string>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/function.h"
#include "expr/functions/like_pattern.h"
#include "sql/sql.h"

// What answers cannot show: the shape of plans, and the limits. The rest is in tests/sql.

namespace ogham {
namespace {

class TwoTables : public Catalog {
 public:
  std::shared_ptr<const TableSchema> find_table(std::string_view name) const override {
    if (name != "big" && name != "small") return nullptr;
    return std::make_shared<TableSchema>(TableSchema{
        .fields =
            {{"__time", kTimestampType}, {"s", kStringType}, {"n", kLongType}, {"d", kDoubleType}},
        .estimated_rows = name == "big" ? 1'000'000U : 10U});
  }
  std::vector<std::string> table_names() const override { return {"big", "small"}; }
};

Plan plan_of(std::string_view query) {
  return plan_sql(query, TwoTables(), {});
}

// Such as "project(filter(big[s n]))".
std::string outline(const Plan& plan) {
  std::string parts;
  if (const auto* scan = std::get_if<ScanStep>(&plan.step)) {
    for (const Field& field : plan.fields) parts += (parts.empty() ? "" : " ") + field.name;
    return fmt::format("{}[{}]", scan->datasource, parts);
  }
  constexpr std::array kSteps = {"scan",      "values", "filter", "project",
                                 "aggregate", "sort",   "limit",  "join"};
  for (const Plan& input : plan.inputs) parts += (parts.empty() ? "" : ", ") + outline(input);
  return fmt::format("{}({})", kSteps.at(plan.step.index()), parts);
}

Expr condition_of(const std::string& where) {
  return std::get<FilterStep>(plan_of("SELECT * FROM big WHERE " + where).inputs[0].step).condition;
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

std::optional<ErrorKind> failure_of(const std::string& query) {
  try {
    plan_of(query);
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

TEST(Optimiser, WritesConditionsInTheFormsThatScansUse) {
  const auto examples = {
      std::pair{"3 + 4 < n", "n > 7"},
      std::pair{"n >= 2.5", "n > 2"},
      std::pair{"n = '9007199254740993'", "n = 9007199254740993"},
      std::pair{"n NOT BETWEEN 1 AND 2", "n < 1 OR n > 2"},
      std::pair{"s = 'a' OR n = 1 OR (s IN ('b', 'c') OR FALSE)", "s IN ('a', 'b', 'c') OR n = 1"},
      std::pair{"CAST(__time AS TIMESTAMP) >= TIME_PARSE('2024-01-01T00:00:00')",
                "__time >= '2024'"},
      std::pair{"TIMESTAMP_TO_MILLIS(__time) < 0", "__time < DATE '1970-01-01'"},
      std::pair{"FLOOR(__time TO YEAR) = '2024'", "__time >= '2024' AND __time < '2025'"},
      std::pair{"CAST(__time AS DATE) <= '2024-01-05'", "__time < '2024-01-06'"},
      std::pair{"CASE WHEN 1 = 2 THEN 1 / 0 = 1 ELSE d > 1 END", "d > 1.0"}};
  for (const auto& [written, wanted] : examples) {
    EXPECT_TRUE(condition_of(written) == condition_of(wanted)) << written;
  }
}

TEST(Optimiser, MovesFiltersDownAndDropsUnreadColumns) {
  EXPECT_EQ(outline(plan_of("SELECT s FROM (SELECT *, n + 1 AS m FROM big) WHERE m > 1")),
            "project(filter(big[s n]))");
  EXPECT_EQ(outline(plan_of("SELECT n FROM (SELECT n, SUM(d) FROM big GROUP BY n HAVING n > 1)")),
            "project(aggregate(filter(big[n])))");
  EXPECT_EQ(outline(plan_of("SELECT s FROM big GROUP BY s HAVING s = 'a'")),
            "project(filter(aggregate(big[s])))");
  EXPECT_EQ(outline(plan_of("SELECT s FROM (SELECT s FROM big ORDER BY n) LIMIT 1")),
            "project(limit(sort(project(big[s n]))))");
}

TEST(Optimiser, HoldsTheSmallerInputOfAJoin) {
  const Plan plan = plan_of("SELECT b.d FROM small a, big b WHERE a.s = b.s AND a.n > 1");
  EXPECT_EQ(outline(plan), "project(join(big[s d], project(filter(small[s n]))))");
  const auto& join = std::get<JoinStep>(plan.inputs[0].step);
  EXPECT_EQ(join.left_keys.size(), 1);
  EXPECT_FALSE(join.condition);
}

int cross_joins_in(const Plan& plan) {
  const auto* join = std::get_if<JoinStep>(&plan.step);
  int count = join != nullptr && join->left_keys.empty() ? 1 : 0;
  for (const Plan& input : plan.inputs) count += cross_joins_in(input);
  return count;
}

TEST(Optimiser, MakesNoCrossJoinThatAnotherOrderAvoids) {
  const auto examples = {
      std::pair{"small a, small b, big c WHERE a.s = c.s AND b.n = c.n", 0},
      std::pair{"small a, small b, small c, big d WHERE a.s = d.s AND b.n = c.n AND d.n = c.n", 0},
      std::pair{"small a CROSS JOIN small b JOIN big c ON a.s = c.s AND c.n + 1 = b.n", 0},
      std::pair{"small a, small b, big c WHERE a.s = c.s", 1},
  };
  for (const auto& [from, cross_joins] : examples) {
    EXPECT_EQ(cross_joins_in(plan_of(fmt::format("SELECT a.d FROM {}", from))), cross_joins)
        << from;
  }
}

TEST(Limits, DeepOrExplosiveQueriesFailCleanly) {
  constexpr int kMany = 20'000;
  std::string doubling = "WITH t0 AS (SELECT 1 AS x)";
  for (int i = 1; i < 60; ++i) {
    doubling += fmt::format(", t{0} AS (SELECT a.x FROM t{1} a, t{1} b)", i, i - 1);
  }
  const std::string chain = repeated(" + 1", 400);
  std::string stacked = "WITH t0 AS (SELECT 1)";
  for (int i = 1; i < 100; ++i) {
    stacked += fmt::format(", t{} AS (SELECT (SELECT * FROM t{}){})", i, i - 1, chain);
  }
  for (const std::string& query : {
           "SELECT " + repeated("(SELECT ", 200) + "1" + repeated(")" + chain, 200),
           "SELECT 1 FROM " + repeated("(SELECT 1 FROM ", 240) + "big" +
               repeated(repeated(", big", 240) + ")", 240),
           stacked + " SELECT * FROM t99",
           "SELECT CAST(NULL AS BIGINT" + repeated(" ARRAY", 256) + ")",
           "SELECT " + repeated("(", kMany),
           "SELECT " + repeated("NOT ", kMany),
           "SELECT " + repeated("- ", kMany),
           "SELECT 1" + repeated(" + 1", kMany),
           "SELECT 1 FROM " + repeated("(", kMany),
           "SELECT 1 FROM big" + repeated(", big", kMany),
           repeated("SELECT 1 FROM (", kMany),
           "SELECT " + repeated("NULLIF(", 60) + "1" + repeated(", 2)", 60),
           repeated("SELECT n + n AS n FROM (", 60) + "SELECT n FROM big" + repeated(")", 60),
           "SELECT " + repeated("NULLIF(", 15) + "s || REPEAT('a', 9000000)" +
               repeated(", '')", 15) + " FROM big",
           doubling + " SELECT * FROM t59",
       }) {
    EXPECT_EQ(failure_of(query), ErrorKind::kResourceLimit) << query.substr(0, 40);
  }
}

TEST(Limits, RewritesWithinRewritesDoNotMultiply) {
  constexpr int kLevels = 40;
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {"CAST(TIME_IN_INTERVAL(", ", '2000/2001') AS BIGINT)"},
           {"CAST(TIME_FLOOR(", ", 'P1D') IN (DATE '2000-01-01', DATE '2000-01-03') AS BIGINT)"},
           {"CAST(MV_CONTAINS(CAST(", " AS VARCHAR), ARRAY['a', 'b']) AS BIGINT)"}}) {
    const std::string nested = repeated(before, kLevels) + "n" + repeated(after, kLevels);
    EXPECT_LT(count_nodes(condition_of(nested + " = 1")), 20 * kLevels) << before;
  }
}

TEST(Limits, FlatListsAreNotNesting) {
  EXPECT_EQ(condition_of("n = 0" + repeated(" OR n = 1", 50'000)).args.size(), 50'002);
  EXPECT_EQ(condition_of("s IN ('a'" + repeated(", 'b'", 50'000) + ")").args.size(), 50'002);
  EXPECT_EQ(failure_of("SELECT " + repeated("ABS(", 450) + "n" + repeated(")", 450) + " FROM big"),
            std::nullopt);
}

TEST(Parser, DamagedQueriesAreTheUsersFault) {
  const std::string whole =
      "WITH w(a) AS (VALUES (1), (NULL)) SELECT DISTINCT TRIM(BOTH 'x' FROM b.s) AS t, COUNT(*) "
      "FILTER (WHERE d IN (1, n, '2') OR s LIKE U&'\\0041%' ESCAPE '!'), CASE n WHEN 1 THEN 2.5 "
      "END "
      "FROM big b LEFT JOIN w ON a = n WHERE FLOOR(__time TO DAY) - INTERVAL '1' DAY BETWEEN "
      "CAST(s AS DATE) AND CURRENT_TIMESTAMP GROUP BY 1, n ORDER BY t DESC NULLS LAST LIMIT 3";
  ASSERT_EQ(failure_of(whole), std::nullopt);
  std::mt19937 random(3);
  for (int i = 0; i < 5000; ++i) {
    std::string query = whole;
    query.replace(random() % query.size(), random() % 9,
                  whole.substr(random() % whole.size(), random() % 9));
    ASSERT_NE(failure_of(query), ErrorKind::kInternal) << query;
  }
}

bool matches_by_definition(std::string_view text, std::string_view pattern) {
  if (pattern.empty()) return text.empty();
  if (pattern[0] == '%' && matches_by_definition(text, pattern.substr(1))) return true;
  if (text.empty()) return false;
  if (pattern[0] == '%') return matches_by_definition(text.substr(1), pattern);
  return (pattern[0] == '_' || pattern[0] == text[0]) &&
         matches_by_definition(text.substr(1), pattern.substr(1));
}

TEST(Like, AgreesWithItsDefinition) {
  std::mt19937 random(4);
  const auto draw = [&random](std::string_view alphabet) {
    std::string text(random() % 8, ' ');
    for (char& c : text) c = alphabet[random() % alphabet.size()];
    return text;
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = draw("ab");
    const std::string pattern = draw("ab%%_");
    ASSERT_EQ(LikePattern(pattern, "").matches(text), matches_by_definition(text, pattern))
        << text << " LIKE " << pattern;
  }
}

}  // namespace
}  // namespace ogham
