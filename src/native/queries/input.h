#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "native/queries/queries.h"
#include "native/scope.h"
#include "native/times.h"

namespace ogham::native {

/// What every type of query reads: its datasource within its intervals, with its virtual columns
/// and through its filter. The query and `planning` outlive it.
class Input {
 public:
  /// `reader` is what this query is to its subqueries. `intervals` stand in for the query's own.
  Input(const JsonField& query, Planning& planning, Reader reader,
        std::optional<std::vector<Interval>> intervals = {});
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  const Plan& rows() const { return rows_; }
  /// Over rows().
  const Scope& scope() const { return scope_; }
  Expr time() const;
  /// Those of the datasource, then the virtual ones, each once.
  std::vector<std::string> column_names() const;

  void add_filter(Expr condition);

  const std::vector<Interval>& intervals() const { return intervals_; }
  /// Where the query's time starts.
  Millis start() const { return intervals_.empty() ? kEternity.start : intervals_.front().start; }
  const TimeBuckets& buckets() const { return buckets_; }

  Planning& planning() const { return planning_; }

 private:
  void bind_virtual_columns(const JsonField& specs);

  Planning& planning_;
  std::vector<Interval> intervals_;
  TimeBuckets buckets_;
  Plan rows_;
  std::vector<std::string> virtual_names_;
  std::map<std::string, std::optional<Expr>, std::less<>> virtual_columns_;
  Scope scope_;
};

}  // namespace ogham::native
