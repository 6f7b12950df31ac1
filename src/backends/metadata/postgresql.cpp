#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

#include "backends/metadata/database_servers.h"
#include "backends/metadata/server_connection.h"

namespace ogham {
namespace {

constexpr std::uint16_t kUsualPort = 5432;
constexpr int kRowsPerChunk = 1000;
constexpr int kBinaryFormat = 1;
constexpr std::int64_t kWritersLock = 0x6F6768616D;  // "ogham"

// The types' numbers in pg_type, which never change.
constexpr Oid kBool = 16;
constexpr Oid kBytea = 17;
constexpr Oid kInt8 = 20;
constexpr Oid kInt2 = 21;
constexpr Oid kInt4 = 23;
constexpr Oid kNumeric = 1700;

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

template <typename Integer>
Integer big_endian(const char* bytes) {
  Integer value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return std::byteswap(value);
}

/// The whole part of what SUM returns: a count, a weight, a sign, a scale, and base-10000 digits.
std::int64_t read_numeric(const char* bytes) {
  const auto word = [&](int index) { return big_endian<std::int16_t>(bytes + (2 * index)); };
  std::uint64_t value = 0;
  for (int digit = 0; digit <= word(1); ++digit) {
    value = (value * 10'000) + (digit < word(0) ? word(4 + digit) : 0);
  }
  return static_cast<std::int64_t>(word(2) == 0 ? value : -value);
}

SqlValue read_value(const PGresult* result, int row, int column) {
  if (PQgetisnull(result, row, column)) return {};
  const char* bytes = PQgetvalue(result, row, column);
  switch (PQftype(result, column)) {
    case kBool:
      return std::int64_t{*bytes != 0};
    case kInt2:
      return std::int64_t{big_endian<std::int16_t>(bytes)};
    case kInt4:
      return std::int64_t{big_endian<std::int32_t>(bytes)};
    case kInt8:
      return big_endian<std::int64_t>(bytes);
    case kNumeric:
      return read_numeric(bytes);
    default:
      return std::string_view(bytes, PQgetlength(result, row, column));
  }
}

/// Turns the question marks outside quotes into $1, $2 and so on.
std::string number_placeholders(std::string_view sql) {
  std::string numbered;
  int count = 0;
  bool is_quoted = false;
  for (const char c : sql) {
    if (c == '\'') is_quoted = !is_quoted;
    if (c == '?' && !is_quoted) {
      numbered += fmt::format("${}", ++count);
    } else {
      numbered += c;
    }
  }
  return numbered;
}

/// Values as libpq takes them, in binary.
struct Parameters {
  explicit Parameters(std::span<const SqlValue> values)
      : numbers(values.size()),
        types(values.size()),
        data(values.size()),
        sizes(values.size()),
        formats(values.size(), kBinaryFormat) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const auto* number = std::get_if<std::int64_t>(&values[i])) {
        numbers[i] = std::byteswap(*number);
        set(i, kInt8, {reinterpret_cast<const char*>(&numbers[i]), sizeof *number});
      } else if (const auto* bytes = std::get_if<std::string_view>(&values[i])) {
        set(i, kBytea, bytes->empty() ? "" : *bytes);  // A null pointer would send NULL.
      }
    }
  }

  void set(std::size_t index, Oid type, std::string_view bytes) {
    types[index] = type;
    data[index] = bytes.data();
    sizes[index] = static_cast<int>(bytes.size());
  }

  std::vector<std::int64_t> numbers;
  std::vector<Oid> types;
  std::vector<const char*> data;
  std::vector<int> sizes;
  std::vector<int> formats;
};

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.contains(part); });
}

/// Uses libpq's asynchronous calls, because the others can wait for ever.
class PostgreSql final : public ServerConnection {
 public:
  explicit PostgreSql(const DatabaseOptions& options)
      : ServerConnection("PostgreSQL", options, kUsualPort) {}

  SqlDialect dialect() const override { return {.key_type = "BYTEA", .bytes_type = "BYTEA"}; }

 private:
  bool is_connected() const override { return connection_ != nullptr; }
  void disconnect() override { connection_.reset(); }

  void connect() override {
    start_connecting();
    PGconn* connection = connection_.get();
    PQsetNoticeProcessor(connection, [](void* /*unused*/, const char* /*notice*/) {}, nullptr);
    // Only the text of a failure to connect can show its SQLSTATE.
    PQsetErrorVerbosity(connection, PQERRORS_VERBOSE);
    for (auto status = PGRES_POLLING_WRITING; status != PGRES_POLLING_OK;
         status = PQconnectPoll(connection)) {
      if (PQstatus(connection) == CONNECTION_BAD) fail_to_connect();
      wait_for(status == PGRES_POLLING_READING ? POLLIN : POLLOUT);
    }
    check(PQsetnonblocking(connection, 1) == 0);
  }

  void start_connecting() {
    const DatabaseOptions& given = options();
    const bool verifies = given.tls == TlsMode::kVerify;
    const std::string port = std::to_string(given.port);
    const std::string authorities = given.tls_ca_file.empty() ? "system" : given.tls_ca_file;
    const std::initializer_list<std::pair<const char*, const char*>> settings = {
        {"host", given.host.c_str()},
        {"port", port.c_str()},
        {"dbname", given.database.c_str()},
        {"user", given.user.c_str()},
        {"password", given.password.c_str()},
        {"sslmode", verifies ? "verify-full" : (given.tls == TlsMode::kOff ? "disable" : "prefer")},
        {"sslrootcert", verifies ? authorities.c_str() : ""},
        {"gssencmode", "disable"},
        {"keepalives_idle", "60"},
        {"application_name", "ogham"},
        {nullptr, nullptr}};
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : settings) {
      keys.push_back(key);
      values.push_back(value);
    }
    connection_.reset(PQconnectStartParams(keys.data(), values.data(), /*expand_dbname=*/0));
    if (!connection_) throw std::bad_alloc();
  }

  [[noreturn]] void fail_to_connect() const {
    const std::string_view message = PQerrorMessage(connection_.get());
    const bool is_lasting =
        PQconnectionNeedsPassword(connection_.get()) ||
        contains_any(message, {" 28000:", " 28P01:", " 3D000:", " 42501:", "certificate",
                               "does not support SSL", "authentication method"});
    fail_with(is_lasting ? Trouble::kLasting : Trouble::kOutage, message);
  }

  // The settings are local to the transaction, so that they hold behind a pooler too.
  void begin(Access access) override {
    const std::string limits = fmt::format(
        "SET LOCAL idle_in_transaction_session_timeout = '{0}s';"
        "SET LOCAL tcp_user_timeout = '{0}s'; SET LOCAL lock_timeout = '{1}s'",
        kIdleTransactionSeconds, kLockWaitSeconds);
    if (access == Access::kRead) {
      command("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + limits);
      return;
    }
    // A snapshot would date from before the wait for the lock.
    command(
        fmt::format("BEGIN ISOLATION LEVEL READ COMMITTED; {}; SELECT pg_advisory_xact_lock({});"
                    "SELECT set_config('synchronous_commit', 'on', true)"
                    " WHERE current_setting('synchronous_commit') = 'off'",
                    limits, kWritersLock));
  }

  void commit(Access /*access*/) override { command("COMMIT"); }
  void roll_back(Access /*access*/) override { command("ROLLBACK"); }

  void command(const std::string& sql) {
    check(PQsendQuery(connection_.get(), sql.c_str()));
    read_results({});
  }

  void execute(const std::string& sql, std::span<const SqlValue> values,
               const RowHandler& on_row) override {
    const Parameters parameters(values);
    check(PQsendQueryParams(connection_.get(), number_placeholders(sql).c_str(),
                            static_cast<int>(values.size()), parameters.types.data(),
                            parameters.data.data(), parameters.sizes.data(),
                            parameters.formats.data(), kBinaryFormat));
    PQsetChunkedRowsMode(connection_.get(), kRowsPerChunk);
    read_results(on_row);
  }

  void read_results(const RowHandler& on_row) {
    while (PQflush(connection_.get()) == 1) {
      wait_for(POLLIN | POLLOUT);
      check(PQconsumeInput(connection_.get()));
    }
    Result failure(nullptr, PQclear);
    while (Result result = next_result()) {
      if (PQresultStatus(result.get()) != PGRES_FATAL_ERROR) {
        if (on_row) hand_over_rows(result.get(), on_row);
      } else if (!failure) {
        failure = std::move(result);
      }
    }
    if (failure) fail_statement(failure.get());
  }

  Result next_result() {
    while (PQisBusy(connection_.get())) {
      wait_for(POLLIN);
      check(PQconsumeInput(connection_.get()));
    }
    return {PQgetResult(connection_.get()), PQclear};
  }

  void hand_over_rows(const PGresult* result, const RowHandler& on_row) {
    std::vector<SqlValue> values(PQnfields(result));
    for (int row = 0; row < PQntuples(result); ++row) {
      for (int i = 0; i < std::ssize(values); ++i) values[i] = read_value(result, row, i);
      try {
        on_row(values);
      } catch (...) {
        disconnect();
        throw;
      }
    }
  }

  [[noreturn]] void fail_statement(const PGresult* result) const {
    const char* code = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (code == nullptr) fail_with(Trouble::kOutage, PQresultErrorMessage(result));
    fail_with(trouble_of(code), PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
  }

  static Trouble trouble_of(std::string_view state) {
    if (state == "40001" || state == "40P01") return Trouble::kConflict;
    // The connection, resources, or an operator; a lock's time-out; a standby; an idle client.
    const bool is_outage = contains_any(state.substr(0, 2), {"08", "53", "57"}) ||
                           contains_any(state, {"55P03", "25006", "25P03", "25P04"});
    return is_outage ? Trouble::kOutage : Trouble::kLasting;
  }

  void wait_for(short events) const {
    pollfd socket = {.fd = PQsocket(connection_.get()), .events = events};
    check(socket.fd >= 0);
    int ready = 0;
    do {
      ready = poll(&socket, 1, kSilenceSeconds * kMillisPerSecond);
    } while (ready < 0 && errno == EINTR);
    if (ready > 0) return;
    fail_with(Trouble::kOutage, fmt::format("it has not answered for {} s", kSilenceSeconds));
  }

  void check(bool succeeded) const {
    if (!succeeded) fail_with(Trouble::kOutage, PQerrorMessage(connection_.get()));
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

}  // namespace

std::unique_ptr<SqlConnection> open_postgresql(const DatabaseOptions& options) {
  return std::make_unique<PostgreSql>(options);
}

}  // namespace ogham
