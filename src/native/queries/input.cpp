#include "native/queries/input.h"

#include <exception>
#include <set>
#include <string_view>
#include <utility>

#include "native/filter.h"
#include "native/queries/datasource.h"
#include "native/virtual_column.h"
#include "plan/builder.h"

namespace ogham::native {
namespace {

/// Thrown when a virtual column names one that is not yet bound.
struct NotYetBound : std::exception {
  explicit NotYetBound(std::string column) : name(std::move(column)) {}

  std::string name;
};

}  // namespace

Input::Input(const JsonField& query, Planning& planning, Reader reader,
             std::optional<std::vector<Interval>> intervals)
    : planning_(planning),
      intervals_(intervals ? *std::move(intervals) : read_intervals(query["intervals"])),
      buckets_(read_granularity(query["granularity"])),
      rows_(plan_datasource(query["dataSource"], intervals_, planning, reader)),
      scope_(scope_of(rows_, planning)) {
  scope_.column = [this, stored = scope_.column](std::string_view name) {
    const auto found = virtual_columns_.find(name);
    if (found == virtual_columns_.end()) return stored(name);
    const std::optional<Expr>& value = found->second;
    if (!value) throw NotYetBound(found->first);
    spend_terms(*value, 1, planning_.terms_left);
    return *value;
  };
  bind_virtual_columns(query["virtualColumns"]);
  if (!query["filter"].is_null()) add_filter(bind_filter(query["filter"], scope_));
}

void Input::add_filter(Expr condition) {
  rows_ = with_filter(std::move(rows_), std::move(condition));
}

// They may name one another in any order. A list stands in for recursion, which a long chain of
// them would take too deep.
void Input::bind_virtual_columns(const JsonField& specs) {
  std::map<std::string, JsonField> by_name;
  for (const JsonField& spec : specs.items()) {
    const std::string name = virtual_column_name(spec);
    if (name.empty() || name == kTimeColumn || !by_name.emplace(name, spec).second) {
      spec.invalid("needs a name of its own, other than __time");
    }
    virtual_names_.push_back(name);
    virtual_columns_[name] = std::nullopt;
  }
  std::vector<std::string> waiting(virtual_names_.rbegin(), virtual_names_.rend());
  std::set<std::string> begun;
  while (!waiting.empty()) {
    const std::string name = waiting.back();
    begun.insert(name);
    try {
      std::optional<Expr>& value = virtual_columns_.at(name);
      if (!value) value = bind_virtual_column(by_name.at(name), scope_);
      waiting.pop_back();
    } catch (const NotYetBound& needed) {
      if (begun.contains(needed.name)) by_name.at(name).invalid("depends on itself");
      waiting.push_back(needed.name);
    }
  }
}

Expr Input::time() const {
  return time_of(kTimeColumn, scope_);
}

std::vector<std::string> Input::column_names() const {
  std::vector<std::string> names = names_of(rows_.fields);
  names.append_range(virtual_names_);
  std::set<std::string> seen;
  std::erase_if(names, [&seen](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

}  // namespace ogham::native
