#pragma once

#include <list>
#include <mutex>
#include <string_view>

#include "base/cancellation.h"

namespace ogham {

/// Lets other threads cancel queries by id. Thread-safe.
class RunningQueries {
  struct Query {
    std::string_view id;
    Cancellation* cancellation;
  };

 public:
  /// Lists a query while it lives. The arguments outlive it.
  class Entry {
   public:
    Entry(RunningQueries& queries, std::string_view id, Cancellation& cancellation);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

   private:
    RunningQueries& queries_;
    std::list<Query>::iterator place_;
  };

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
