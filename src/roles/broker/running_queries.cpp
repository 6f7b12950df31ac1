#include "roles/broker/running_queries.h"

namespace ogham {
namespace {

constexpr std::size_t kListedTextBytesMax = 16 * 1024;

/// Never cuts a character in two.
std::string_view start_of(std::string_view text) {
  if (text.size() <= kListedTextBytesMax) return text;
  std::size_t end = kListedTextBytesMax;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0) == 0x80) --end;
  return text.substr(0, end);
}

}  // namespace

RunningQueries::Entry::Entry(RunningQueries& queries, std::string_view id, std::string_view text,
                             Cancellation& cancellation)
    : queries_(queries) {
  const std::scoped_lock lock(queries.mutex_);
  place_ = queries.queries_.emplace(queries.queries_.end(), id, text, &cancellation);
  if (queries.closed_) cancellation.cancel();
}

RunningQueries::Entry::~Entry() {
  const std::scoped_lock lock(queries_.mutex_);
  queries_.queries_.erase(place_);
}

std::vector<RunningQuery> RunningQueries::list() {
  const std::scoped_lock lock(mutex_);
  std::vector<RunningQuery> listed;
  listed.reserve(queries_.size());
  for (const Query& query : queries_) {
    listed.push_back({.id = std::string(query.id),
                      .text = std::string(start_of(query.text)),
                      .duration = query.age.millis()});
  }
  return listed;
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
