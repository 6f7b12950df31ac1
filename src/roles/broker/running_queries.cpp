#include "roles/broker/running_queries.h"

#include "ingest/sources/secrets.h"
#include "net/auth/caller.h"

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

std::string shown_query(std::string_view text) {
  return redact_text(std::string(start_of(text)));
}

RunningQueries::Entry::Entry(RunningQueries& queries, const QueryOptions& options,
                             std::string_view text, Cancellation& cancellation)
    : queries_(queries) {
  const std::scoped_lock lock(queries.mutex_);
  place_ = queries.queries_.emplace(queries.queries_.end(), &options, text, &cancellation);
  if (queries.closed_) cancellation.cancel();
}

RunningQueries::Entry::~Entry() {
  const std::scoped_lock lock(queries_.mutex_);
  queries_.queries_.erase(place_);
}

std::vector<RunningQuery> RunningQueries::list(const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  std::vector<RunningQuery> listed;
  listed.reserve(queries_.size());
  for (const Query& query : queries_) {
    const std::string& user = query.options->caller->name;
    if (!caller.oversees(user)) continue;
    listed.push_back({.id = query.options->id,
                      .user = user,
                      .text = shown_query(query.text),
                      .duration = query.age.millis()});
  }
  return listed;
}

bool RunningQueries::cancel(std::string_view id, const Caller& caller) {
  const std::scoped_lock lock(mutex_);
  bool found = false;
  for (const Query& query : queries_) {
    if (query.options->id != id || !caller.oversees(query.options->caller->name)) continue;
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
