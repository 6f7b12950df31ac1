#pragma once

#include <exception>
#include <optional>
#include <string>

#include "backends/metadata/database_servers.h"
#include "backends/metadata/sql_connection.h"
#include "base/error.h"
#include "base/stopwatch.h"

namespace ogham {

// These rise in turn, so that a writer outlasts a frozen one ahead of it, and a client outlasts a
// wait on the server.
/// The server ends a transaction whose client has been silent for this long.
constexpr int kIdleTransactionSeconds = 7;
constexpr int kLockWaitSeconds = 9;
/// The client gives up on a server that has been silent for this long.
constexpr int kSilenceSeconds = 10;

/// What the drivers for database servers share: when to connect, to run again and to give up.
class ServerConnection : public SqlConnection {
 public:
  void transact(Access access, const std::function<void()>& body) final;
  void run(const std::string& sql, std::initializer_list<SqlValue> values,
           const RowHandler& on_row) final;

 protected:
  /// What a failure says about the next attempt.
  enum class Trouble : std::uint8_t {
    kLasting,
    kOutage,    // It needs a new connection, and perhaps some time.
    kConflict,  // It will probably succeed.
  };

  ServerConnection(std::string_view product, DatabaseOptions options, std::uint16_t usual_port);

  const DatabaseOptions& options() const { return options_; }
  [[noreturn]] void fail_with(Trouble trouble, std::string_view cause) const;
  /// Runs a statement as part of the open transaction, or else as one of its own.
  void run_statement(const std::function<void()>& statement);

 private:
  virtual bool is_connected() const = 0;
  virtual void connect() = 0;
  /// Never waits. The server undoes any open transaction.
  virtual void disconnect() = 0;

  /// A writer waits here for its turn.
  virtual void begin(Access access) = 0;
  /// If `on_row` throws, this disconnects rather than read the rest.
  virtual void execute(const std::string& sql, std::span<const SqlValue> values,
                       const RowHandler& on_row) = 0;
  virtual void commit(Access access) = 0;
  virtual void roll_back(Access access) = 0;

  void attempt(Access access, const std::function<void()>& body);
  void connect_and_begin(Access access);
  void abandon(Access access) noexcept;
  /// Runs one exchange with the server, and notes whether that has gone silent.
  void exchange(const std::function<void()>& step);

  DatabaseOptions options_;
  std::string title_;
  bool is_in_transaction_ = false;
  bool is_in_statement_ = false;
  std::exception_ptr failure_;  // Of a statement in this transaction, which can then not commit.
  std::exception_ptr silence_;  // The last long wait in vain.
  Stopwatch since_silence_;
};

}  // namespace ogham
