#include <algorithm>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include <errmsg.h>
#include <fmt/format.h>
#include <mysql.h>
#include <mysqld_error.h>

#include "backends/metadata/database_servers.h"
#include "backends/metadata/server_connection.h"
#include "base/file.h"
#include "base/number_text.h"

namespace ogham {
namespace {

constexpr std::uint16_t kUsualPort = 3306;
constexpr std::size_t kStatementsMax = 200;
constexpr std::size_t kPacketOverheadBytes = 1024;
constexpr unsigned kClientIdleError = 4031;  // MySQL's own, which MariaDB's headers lack.

// Such locks belong to the server, not to a database. Unlike a row's, they outlast the commit that
// MySQL makes before and after each definition.
constexpr std::string_view kWritersLock = "LEFT(CONCAT('ogham.', DATABASE()), 64)";

using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;
using Result = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;

bool is_one_of(unsigned code, std::initializer_list<unsigned> codes) {
  return std::ranges::contains(codes, code);
}

MYSQL_BIND parameter_for(const SqlValue& value) {
  MYSQL_BIND bind{};
  bind.buffer_type = MYSQL_TYPE_NULL;
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    bind.buffer_type = MYSQL_TYPE_LONGLONG;
    bind.buffer = const_cast<std::int64_t*>(number);
  } else if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    bind.buffer_type = MYSQL_TYPE_LONG_BLOB;
    bind.buffer = const_cast<char*>(bytes->empty() ? "" : bytes->data());
    bind.buffer_length = bytes->size();
  }
  return bind;
}

/// Where one value of each row arrives.
struct Column {
  bool is_number = false;
  std::int64_t number = 0;
  std::string bytes = std::string(256, '\0');
  unsigned long size = 0;
  my_bool is_null = 0;

  MYSQL_BIND bind() {
    MYSQL_BIND made{};
    made.buffer_type = is_number ? MYSQL_TYPE_LONGLONG : MYSQL_TYPE_LONG_BLOB;
    made.buffer = is_number ? static_cast<void*>(&number) : bytes.data();
    made.buffer_length = is_number ? sizeof number : bytes.size();
    made.length = &size;
    made.is_null = &is_null;
    return made;
  }

  bool is_cut_short() const { return !is_null && !is_number && size > bytes.size(); }

  SqlValue value() const {
    if (is_null) return {};
    if (is_number) return number;
    return std::string_view(bytes.data(), size);
  }
};

class MySql final : public ServerConnection {
 public:
  explicit MySql(const DatabaseOptions& options) : ServerConnection("MySQL", options, kUsualPort) {
    static std::once_flag initialised;
    std::call_once(initialised, [] { mysql_library_init(0, nullptr, nullptr); });
  }

  ~MySql() override { disconnect(); }

  SqlDialect dialect() const override {
    return {.key_type = "VARBINARY(255)", .bytes_type = "LONGBLOB"};
  }

  // A definition commits itself, so a process that died just afterwards left no record of it.
  void run_migration_step(const std::string& sql) override {
    run_statement([&] {
      check(mysql_real_query(connection_.get(), sql.data(), sql.size()) == 0 ||
            is_one_of(mysql_errno(connection_.get()),
                      {ER_TABLE_EXISTS_ERROR, ER_DUP_FIELDNAME, ER_DUP_KEYNAME, ER_BAD_TABLE_ERROR,
                       ER_CANT_DROP_FIELD_OR_KEY}));
    });
  }

 private:
  bool is_connected() const override { return connection_ != nullptr; }

  void disconnect() override {
    connection_.reset();  // First, so that closing the statements sends nothing.
    statements_.clear();
  }

  void connect() override {
    const DatabaseOptions& given = options();
    connection_.reset(mysql_init(nullptr));
    if (!connection_) throw std::bad_alloc();
    for (const auto option :
         {MYSQL_OPT_CONNECT_TIMEOUT, MYSQL_OPT_READ_TIMEOUT, MYSQL_OPT_WRITE_TIMEOUT}) {
      set<unsigned>(option, kSilenceSeconds);
    }
    set<unsigned>(MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
    set<unsigned>(MYSQL_OPT_LOCAL_INFILE, 0);
    set<my_bool>(MYSQL_OPT_RECONNECT, 0);
    // Despite its name, the first only asks for TLS. It is the second that insists.
    set<my_bool>(MYSQL_OPT_SSL_ENFORCE, given.tls != TlsMode::kOff);
    set<my_bool>(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, given.tls == TlsMode::kVerify);
    if (given.tls == TlsMode::kVerify) set_authorities();
    mysql_options(connection_.get(), MYSQL_SET_CHARSET_NAME, "utf8mb4");
    check(mysql_real_connect(connection_.get(), given.host.c_str(), given.user.c_str(),
                             given.password.c_str(), given.database.c_str(), given.port, nullptr,
                             CLIENT_FOUND_ROWS | CLIENT_MULTI_STATEMENTS) != nullptr);
    packet_bytes_max_ = command(fmt::format(
        "SET SESSION autocommit = 0, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION',"
        " default_storage_engine = InnoDB, innodb_lock_wait_timeout = {0}, lock_wait_timeout = {0},"
        " net_read_timeout = {1}, net_write_timeout = {1};"
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT @@max_allowed_packet",
        kLockWaitSeconds, kIdleTransactionSeconds));
  }

  void set_authorities() {
    const DatabaseOptions& given = options();
    if (!given.tls_ca_file.empty()) {
      File::open_for_reading(given.tls_ca_file);  // The connector's error would not name it.
      mysql_options(connection_.get(), MYSQL_OPT_SSL_CA, given.tls_ca_file.c_str());
    } else if (given.host == "127.0.0.1" || given.host == "::1") {
      // The connector would accept any certificate.
      fail_with(Trouble::kLasting, "checking a certificate on this address needs tls_ca_file");
    }
  }

  template <typename Value>
  void set(mysql_option option, Value value) {
    mysql_options(connection_.get(), option, &value);
  }

  // MySQL has no time-out for an idle transaction, so a writer shortens that for an idle client.
  void begin(Access access) override {
    if (access == Access::kRead) {
      command(
          "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;"
          "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY");
    } else if (command(fmt::format("SET SESSION wait_timeout = {}; SELECT GET_LOCK({}, {})",
                                   kIdleTransactionSeconds, kWritersLock, kLockWaitSeconds)) != 1) {
      fail_with(Trouble::kOutage,
                fmt::format("another process has been writing for {} s", kLockWaitSeconds));
    }
  }

  void commit(Access access) override { end(access, "COMMIT"); }
  void roll_back(Access access) override { end(access, "ROLLBACK"); }

  void end(Access access, const std::string& how) {
    command(access == Access::kRead
                ? how
                : fmt::format("{}; DO RELEASE_LOCK({}); SET SESSION wait_timeout = DEFAULT", how,
                              kWritersLock));
  }

  /// Runs statements that hold nothing of a user's. Returns the last number selected, or else 0.
  std::int64_t command(const std::string& sql) {
    MYSQL* connection = connection_.get();
    check(mysql_real_query(connection, sql.data(), sql.size()) == 0);
    std::int64_t number = 0;
    while (true) {
      const Result result(mysql_store_result(connection), mysql_free_result);
      check(result || mysql_field_count(connection) == 0);
      if (char** row = result ? mysql_fetch_row(result.get()) : nullptr; row && row[0]) {
        number = parse_long(row[0]).value_or(0);
      }
      if (!mysql_more_results(connection)) return number;
      check(mysql_next_result(connection) == 0);
    }
  }

  void execute(const std::string& sql, std::span<const SqlValue> values,
               const RowHandler& on_row) override {
    MYSQL_STMT* statement = prepared(sql);
    ensure(values.size() == mysql_stmt_param_count(statement), "a value for each question mark");
    std::vector<MYSQL_BIND> parameters;
    std::size_t packet_bytes = kPacketOverheadBytes;
    for (const SqlValue& value : values) {
      packet_bytes += parameters.emplace_back(parameter_for(value)).buffer_length;
    }
    // The server would close the connection, which looks like an outage.
    if (packet_bytes > packet_bytes_max_) {
      fail(ErrorKind::kResourceLimit,
           "{} is too much for one row of the metadata store. Raise MySQL's max_allowed_packet.",
           format_bytes(packet_bytes));
    }
    check(statement, values.empty() || mysql_stmt_bind_param(statement, parameters.data()) == 0);
    check(statement, mysql_stmt_execute(statement) == 0);
    if (mysql_stmt_field_count(statement) > 0) read_rows(statement, on_row);
  }

  MYSQL_STMT* prepared(const std::string& sql) {
    if (const auto found = statements_.find(sql); found != statements_.end()) {
      return found->second.get();
    }
    if (statements_.size() == kStatementsMax) statements_.clear();
    Statement statement(mysql_stmt_init(connection_.get()), mysql_stmt_close);
    if (!statement) throw std::bad_alloc();
    check(statement.get(), mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) == 0);
    return statements_.emplace(sql, std::move(statement)).first->second.get();
  }

  void read_rows(MYSQL_STMT* statement, const RowHandler& on_row) {
    const MYSQL_FIELD* fields = mariadb_stmt_fetch_fields(statement);
    std::vector<Column> columns(mysql_stmt_field_count(statement));
    std::vector<MYSQL_BIND> binds;
    for (Column& column : columns) {
      column.is_number = IS_NUM(fields[binds.size()].type);
      binds.push_back(column.bind());
    }
    check(statement, mysql_stmt_bind_result(statement, binds.data()) == 0);

    std::vector<SqlValue> row(columns.size());
    for (int status = 0; (status = mysql_stmt_fetch(statement)) != MYSQL_NO_DATA;) {
      check(statement, status == 0 || status == MYSQL_DATA_TRUNCATED);
      for (unsigned i = 0; i < columns.size(); ++i) {
        if (columns[i].is_cut_short()) {
          columns[i].bytes.resize(columns[i].size);
          binds[i] = columns[i].bind();
          check(statement, mysql_stmt_fetch_column(statement, &binds[i], i, 0) == 0 &&
                               mysql_stmt_bind_result(statement, binds.data()) == 0);
        }
        row[i] = columns[i].value();
      }
      try {
        if (on_row) on_row(row);
      } catch (...) {
        disconnect();
        throw;
      }
    }
  }

  void check(bool succeeded) const {
    if (!succeeded) fail_code(mysql_errno(connection_.get()), mysql_error(connection_.get()));
  }

  void check(MYSQL_STMT* statement, bool succeeded) const {
    if (!succeeded) fail_code(mysql_stmt_errno(statement), mysql_stmt_error(statement));
  }

  [[noreturn]] void fail_code(unsigned code, std::string_view message) const {
    if (code == ER_LOCK_DEADLOCK) fail_with(Trouble::kConflict, message);
    // With TLS, a broken connection and a bad certificate have one code.
    const bool is_bad_tls = message.contains("ertificate") || message.contains("erif") ||
                            message.contains("does not support");
    const bool is_outage = (code == CR_SSL_CONNECTION_ERROR && !is_bad_tls) ||
                           is_one_of(code, {CR_CONNECTION_ERROR,
                                            CR_CONN_HOST_ERROR,
                                            CR_UNKNOWN_HOST,
                                            CR_SERVER_GONE_ERROR,
                                            CR_SERVER_LOST,
                                            CR_SERVER_LOST_EXTENDED,
                                            CR_ERR_NET_READ,
                                            CR_ERR_NET_WRITE,
                                            ER_CON_COUNT_ERROR,
                                            ER_SERVER_SHUTDOWN,
                                            ER_NET_READ_ERROR,
                                            ER_NET_READ_INTERRUPTED,
                                            ER_NET_ERROR_ON_WRITE,
                                            ER_NET_WRITE_INTERRUPTED,
                                            ER_TOO_MANY_USER_CONNECTIONS,
                                            ER_LOCK_WAIT_TIMEOUT,
                                            ER_QUERY_INTERRUPTED,
                                            ER_CONNECTION_KILLED,
                                            ER_OPTION_PREVENTS_STATEMENT,
                                            ER_READ_ONLY_MODE,
                                            kClientIdleError});
    fail_with(is_outage ? Trouble::kOutage : Trouble::kLasting, message);
  }

  std::unique_ptr<MYSQL, decltype(&mysql_close)> connection_{nullptr, mysql_close};
  std::map<std::string, Statement> statements_;
  std::size_t packet_bytes_max_ = 0;
};

}  // namespace

std::unique_ptr<SqlConnection> open_mysql(const DatabaseOptions& options) {
  return std::make_unique<MySql>(options);
}

}  // namespace ogham
