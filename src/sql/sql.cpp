#include "sql/sql.h"

#include <utility>

#include "sql/binder.h"
#include "sql/errors.h"
#include "sql/explain.h"
#include "sql/parser.h"

namespace ogham {

Plan plan_sql(std::string_view text, const Catalog& catalog, const SqlOptions& options) {
  const ast::Statement statement = parse_statement(text);
  if (statement.write) fail(ErrorKind::kInvalidInput, "{}", kTaskAdvice);
  Plan plan = plan_query(statement.query, text.size(), catalog, options);
  if (statement.purpose == ast::Statement::Purpose::kExplain) return explain(plan);
  if (statement.purpose == ast::Statement::Purpose::kAnalyze) return analyze(std::move(plan));
  return plan;
}

}  // namespace ogham
