#pragma once

#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "base/stopwatch.h"

namespace ogham {

struct RunningQuery {
  std::string id;
  std::string text;  // Its start, if it is long.
  Millis duration = 0;
};

/// Lets other threads list queries, and cancel them by id. Thread-safe.
class RunningQueries {
  struct Query {
    std::string_view id;
    std::string_view text;
    Cancellation* cancellation;
    Stopwatch age;
  };

 public:
  /// Lists a query while it lives. The arguments outlive it.
  class Entry {
   public:
    Entry(RunningQueries& queries, std::string_view id, std::string_view text,
          Cancellation& cancellation);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    RunningQueries& queries_;
    std::list<Query>::iterator place_;
  };

  /// The oldest first.
  std::vector<RunningQuery> list();

  /// Cancels every query with that id, and returns whether there was one.
  bool cancel(std::string_view id);

  /// Cancels all queries, and any that start later.
  void close();

 private:
  std::mutex mutex_;
  std::list<Query> queries_;
  bool closed_ = false;
};

}  // namespace ogham
