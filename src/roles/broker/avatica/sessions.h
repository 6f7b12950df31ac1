#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <boost/json/object.hpp>

#include "base/stopwatch.h"
#include "roles/broker/avatica/cursor.h"
#include "roles/duty.h"

namespace ogham::avatica {

struct Statement {
  std::mutex mutex;  // Held while it runs.
  std::string sql;   // If it was prepared.
  std::int64_t rows_max = -1;
  std::unique_ptr<Cursor> cursor;  // Until its last row has gone.
};

/// A JDBC connection. Thread-safe.
class Session {
 public:
  /// Who opened it. Knowing its id is enough for later calls only if it gave a password itself.
  struct Owner {
    std::string user;
    std::optional<std::string> password;  // Or a token. Each call checks it, as it may be revoked.
  };

  Session(Owner owner, boost::json::object context)
      : owner_(std::move(owner)), context_(std::move(context)) {}

  const Owner& owner() const { return owner_; }

  /// That of its queries.
  const boost::json::object& context() const { return context_; }

  /// Throws kCapacity.
  void add(std::int32_t id, std::shared_ptr<Statement> statement);
  /// Null if there is none.
  std::shared_ptr<Statement> find(std::int32_t id);
  void close(std::int32_t id);
  std::vector<std::shared_ptr<Statement>> statements();

  /// Takes those of JDBC's properties that are not null, which change nothing, and returns all.
  boost::json::object synchronise(const boost::json::object& properties);

 private:
  Owner owner_;
  boost::json::object context_;
  std::mutex mutex_;
  std::map<std::int32_t, std::shared_ptr<Statement>> statements_;
  boost::json::object properties_;
};

/// Makes a driver open its connection again.
class NoSuchSession : public Error {
 public:
  explicit NoSuchSession(const std::string& id);
};

/// A Broker's JDBC connections. One that is idle for some minutes is closed, and so is such a
/// result, since it holds memory and keeps segments from being dropped. Thread-safe.
class Sessions {
 public:
  Sessions();

  /// Replaces any of that id and owner. Throws kCapacity and kConflict.
  void open(const std::string& id, const std::shared_ptr<Session>& session);
  /// It is not idle while this is held. Throws NoSuchSession.
  std::shared_ptr<Session> get(const std::string& id);
  void close(const std::string& id);

 private:
  struct Entry {
    std::shared_ptr<Session> session;
    Stopwatch idle;
  };

  void sweep();
  void close_idle();
  void drop_abandoned_results();

  std::mutex mutex_;
  std::map<std::string, Entry> open_;
  Duty duty_;
};

}  // namespace ogham::avatica
