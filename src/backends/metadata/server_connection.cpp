#include "backends/metadata/server_connection.h"

#include <chrono>
#include <thread>
#include <utility>

#include <fmt/format.h>

namespace ogham {
namespace {

constexpr int kAttemptsMax = 8;
constexpr Millis kLongWait = kLockWaitSeconds * kMillisPerSecond;
// Callers queue for a connection. After one has waited in vain, the rest fail at once.
constexpr Millis kFailFastMillis = 200;

class Conflict : public Error {
 public:
  using Error::Error;
};

class Outage : public Error {
 public:
  using Error::Error;
};

}  // namespace

ServerConnection::ServerConnection(std::string_view product, DatabaseOptions options,
                                   std::uint16_t usual_port)
    : options_(std::move(options)) {
  if (options_.port == 0) options_.port = usual_port;
  title_ = fmt::format("The metadata store, {} at {}:{},", product, options_.host, options_.port);
}

void ServerConnection::fail_with(Trouble trouble, std::string_view cause) const {
  cause = as_clause(cause.substr(0, cause.find('\n')));
  if (trouble == Trouble::kLasting) fail(ErrorKind::kIo, "{} failed: {}.", title_, cause);
  const std::string message = fmt::format("{} is unavailable: {}.", title_, cause);
  if (trouble == Trouble::kConflict) throw Conflict(ErrorKind::kUnavailable, message);
  throw Outage(ErrorKind::kUnavailable, message);
}

void ServerConnection::transact(Access access, const std::function<void()>& body) {
  ensure(!is_in_transaction_, "transactions do not nest");
  if (silence_ && since_silence_.millis() < kFailFastMillis) std::rethrow_exception(silence_);
  silence_ = nullptr;
  for (int attempts = 1;; ++attempts) {
    try {
      attempt(access, body);
      return;
    } catch (const Conflict&) {
      if (attempts == kAttemptsMax) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(1 << attempts));
    }
  }
}

void ServerConnection::attempt(Access access, const std::function<void()>& body) {
  try {
    connect_and_begin(access);
    is_in_transaction_ = true;
    failure_ = nullptr;
    body();
    if (failure_) std::rethrow_exception(failure_);
    exchange([&] { commit(access); });
    is_in_transaction_ = false;
  } catch (...) {
    is_in_transaction_ = false;
    abandon(access);
    throw;
  }
}

void ServerConnection::connect_and_begin(Access access) {
  if (is_connected()) {
    try {
      exchange([&] { begin(access); });
      return;
    } catch (const Outage&) {
      if (silence_) throw;  // Otherwise the server may merely have closed an idle connection.
    }
  }
  exchange([&] {
    try {
      connect();
    } catch (...) {
      disconnect();
      throw;
    }
  });
  exchange([&] { begin(access); });
}

void ServerConnection::abandon(Access access) noexcept {
  try {
    if (is_connected()) roll_back(access);
  } catch (...) {
    disconnect();
  }
}

void ServerConnection::exchange(const std::function<void()>& step) {
  const Stopwatch waited;
  try {
    step();
  } catch (const Outage&) {
    disconnect();
    if (waited.millis() >= kLongWait) {
      silence_ = std::current_exception();
      since_silence_ = {};
    }
    throw;
  }
}

void ServerConnection::run(const std::string& sql, std::initializer_list<SqlValue> values,
                           const RowHandler& on_row) {
  run_statement([&] { execute(sql, values, on_row); });
}

void ServerConnection::run_statement(const std::function<void()>& statement) {
  if (!is_in_transaction_) {
    transact(Access::kWrite, [&] { run_statement(statement); });
    return;
  }
  ensure(!is_in_statement_, "a row handler runs no statement");
  if (failure_) std::rethrow_exception(failure_);
  is_in_statement_ = true;
  try {
    exchange(statement);
  } catch (...) {
    failure_ = std::current_exception();
  }
  is_in_statement_ = false;
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace ogham
