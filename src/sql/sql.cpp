#include "sql/sql.h"

#include <utility>

#include "plan/optimiser.h"
#include "sql/binder.h"
#include "sql/explain.h"
#include "sql/parser.h"

namespace ogham {

Plan plan_sql(std::string_view text, const Catalog& catalog, const SqlOptions& options) {
  constexpr std::size_t kTermsBeyondText = 1'000'000;
  const ast::Statement statement = parse_statement(text);
  BindContext context = {
      .catalog = catalog, .options = options, .terms_left = (text.size() / 4) + kTermsBeyondText};
  Plan plan = optimise(bind_query(context, statement.query));
  if (statement.purpose == ast::Statement::Purpose::kExplain) return explain(plan);
  if (statement.purpose == ast::Statement::Purpose::kAnalyze) return analyze(std::move(plan));
  return plan;
}

}  // namespace ogham
