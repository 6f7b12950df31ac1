#include "sql/sql.h"

#include <filesystem>
#include <fstream>

#include "any_table.h"
#include "target.h"

namespace ogham {

/// The statements of the SQL tests, and some that fit AnyTable.
std::vector<std::string> sample_inputs() {
  std::vector<std::string> statements = {
      "SELECT s, SUM(x) FILTER (WHERE n IN (1, 2)) FROM t GROUP BY ROLLUP (s) ORDER BY 2 LIMIT 3",
      "SELECT RANK() OVER (PARTITION BY s ORDER BY n) FROM t WHERE __time > '2024' AND s LIKE 'a%'",
      "SELECT a.s FROM t a JOIN t b ON a.n = b.n WHERE EXISTS (SELECT 1 FROM t WHERE x < a.x)",
      "REPLACE INTO t OVERWRITE ALL SELECT * FROM t PARTITIONED BY DAY CLUSTERED BY s"};
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests/sql")) {
    if (file.path().extension() != ".slt") continue;
    std::ifstream lines(file.path());
    bool is_in_statement = false;
    for (std::string line; std::getline(lines, line);) {
      if (line.empty() || line == "----") is_in_statement = false;
      if (is_in_statement) statements.back() += line + '\n';
      if (line.starts_with("query") || line.starts_with("statement")) {
        is_in_statement = true;
        statements.emplace_back();
      }
    }
  }
  return statements;
}

void consume(std::string_view input) {
  plan_sql(input, AnyTable(), {});
}

}  // namespace ogham
