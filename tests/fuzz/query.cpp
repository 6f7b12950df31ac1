#include "native/query.h"

#include <boost/json/value.hpp>

#include "any_table.h"
#include "target.h"

namespace ogham {
namespace {

class NoRows final : public BatchStream {
 public:
  std::optional<Batch> next() override { return std::nullopt; }
};

}  // namespace

std::vector<std::string> sample_inputs() {
  const std::string start = R"({"dataSource": "t", "intervals": ["2024/P1M"], "queryType": )";
  const std::string sum = R"("aggregations": [{"type": "longSum", "name": "a", "fieldName": "n"}])";
  return {start + R"("timeseries", "granularity": {"type": "period", "period": "P1D"}, )" + sum +
              R"(, "postAggregations": [{"type": "arithmetic", "name": "p", "fn": "/", "fields": [
            {"type": "fieldAccess", "fieldName": "a"}, {"type": "constant", "value": 2}]}]})",
          start + R"("topN", "metric": "a", "threshold": 3, )" + sum +
              R"(, "dimension": {"type": "extraction", "dimension": "s", "outputName": "d",
            "extractionFn": {"type": "regex", "expr": "(.)b"}}})",
          start + R"("groupBy", "granularity": "all", "dimensions": ["s"], )" + sum +
              R"(, "having": {"type": "greaterThan", "aggregation": "a", "value": 1},
            "limitSpec": {"type": "default", "limit": 5, "columns": ["a"]}})",
          start + R"("scan", "columns": ["s"], "filter": {"type": "and", "fields": [
            {"type": "bound", "dimension": "n", "lower": "1", "ordering": "numeric"},
            {"type": "not", "field": {"type": "in", "dimension": "s", "values": ["a", null]}}]}})",
          start + R"("search", "query": {"type": "contains", "value": "a"}})"};
}

void consume(std::string_view input) {
  const AnyTable catalog;
  const native::Host host = {
      .catalog = catalog,
      .run = [](const Plan&) { return std::make_unique<NoRows>(); },
      .segments = [](auto...) { return std::vector<native::SegmentFacts>(); }};
  const boost::json::value query = parse_json(input, "The query");
  std::string reply;
  native::answer(JsonField(&query, ""), host, reply, [&] { reply.clear(); });
}

}  // namespace ogham
