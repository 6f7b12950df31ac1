#pragma once

#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/stopwatch.h"
#include "roles/broker/query_options.h"

namespace ogham {

/// A query's text without its secrets, and only its start if it is long.
std::string shown_query(std::string_view text);

struct RunningQuery {
  std::string id;
  std::string user;
  std::string text;  // As shown_query() gives it.
  Millis duration = 0;
};

/// Lets other threads list queries, and cancel them by id. Thread-safe.
class RunningQueries {
  struct Query {
    const QueryOptions* options;
    std::string_view text;
    Cancellation* cancellation;
    Stopwatch age;
  };

 public:
  /// Lists a query while it lives. The arguments outlive it.
  class Entry {
   public:
    Entry(RunningQueries& queries, const QueryOptions& options, std::string_view text,
          Cancellation& cancellation);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    RunningQueries& queries_;
    std::list<Query>::iterator place_;
  };

  /// Those that the caller oversees, the oldest first.
  std::vector<RunningQuery> list(const Caller& caller);

  /// Cancels every one of those with that id, and returns whether there was one.
  bool cancel(std::string_view id, const Caller& caller);

  /// Cancels all queries, and any that start later.
  void close();

 private:
  std::mutex mutex_;
  std::list<Query> queries_;
  bool closed_ = false;
};

}  // namespace ogham
