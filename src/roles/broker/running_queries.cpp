#include "roles/broker/running_queries.h"

namespace ogham {

RunningQueries::Entry::Entry(RunningQueries& queries, std::string_view id,
                             Cancellation& cancellation)
    : queries_(queries) {
  const std::scoped_lock lock(queries.mutex_);
  place_ = queries.queries_.emplace(queries.queries_.end(), id, &cancellation);
  if (queries.closed_) cancellation.cancel();
}

RunningQueries::Entry::~Entry() {
  const std::scoped_lock lock(queries_.mutex_);
  queries_.queries_.erase(place_);
}

bool RunningQueries::cancel(std::string_view id) {
  const std::scoped_lock lock(mutex_);
  bool found = false;
  for (const Query& query : queries_) {
    if (query.id != id) continue;
    query.cancellation->cancel();
    found = true;
  }
  return found;
}

void RunningQueries::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  for (const Query& query : queries_) query.cancellation->cancel();
}

}  // namespace ogham
