#include "native/expression.h"

#include "target.h"

namespace ogham {

std::vector<std::string> sample_inputs() {
  return {R"(if(n >= 1.5e3 && !isnull("s"), concat(s, 'é\u00e9'), -n % 2 ^ 3))",
          "fold((item, sum) -> item + sum, map((y) -> y * 2, ARRAY<LONG>[1, null]), 0)",
          "timestamp_floor(timestamp('2024-02-29'), 'P1M', null, 'Europe/Dublin')",
          "case_searched(like(s, 'a%'), substring(s, 1, 2), cast(['1.5'], 'ARRAY<DOUBLE>'))",
          "json_value(parse_json('{\"a\": [1]}'), '$.a[0]', 'LONG')"};
}

void consume(std::string_view input) {
  const auto column = [](std::string_view name) {
    if (name == "s") return make_column(0, kStringType);
    return name == "n" ? make_column(1, kLongType) : make_literal({}, kStringType);
  };
  native::bind_expression(input, {.column = column});
}

}  // namespace ogham
