#include "roles/broker/avatica/routes.h"

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <memory>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "backends/log.h"
#include "net/error_reply.h"
#include "net/ticker.h"
#include "roles/broker/avatica/metadata.h"
#include "roles/broker/avatica/sessions.h"
#include "roles/broker/avatica/signature.h"
#include "sql/lexer.h"

namespace ogham::avatica {
namespace {

namespace json = boost::json;

constexpr std::int64_t kFrameRowsMin = 100;
constexpr std::int64_t kFrameRowsMax = 5000;

struct Surroundings {
  Surroundings(Broker& own, Authenticator& users) : broker(own), authenticator(users) {}

  Broker& broker;
  Authenticator& authenticator;
  Ticker ticker;
  Sessions sessions;
  std::atomic<std::uint32_t> statements_made = 0;
};

std::string response(std::string_view kind, json::object fields = {}) {
  fields["response"] = kind;
  return json::serialize(fields);
}

/// An object's text with one more member, whose value is text already.
std::string with_member(std::string object, std::string_view name, std::string_view value) {
  object.pop_back();
  return fmt::format(R"({},"{}":{}}})", object, name, value);
}

std::size_t frame_rows(const JsonField& asked) {
  const std::int64_t rows = asked.is_null() ? 0 : asked.integer();
  return rows <= 0 ? kFrameRowsMax : std::clamp(rows, kFrameRowsMin, kFrameRowsMax);
}

std::int64_t rows_max_of(const JsonField& request) {
  const JsonField total = request["maxRowsTotal"];
  return (total.is_null() ? request["maxRowCount"] : total).integer_or(-1, -1);
}

std::size_t count_parameters(std::string_view sql) {
  std::size_t count = 0;
  for (TokenStream tokens(sql); tokens.peek().kind != Token::Kind::kEnd;) {
    if (tokens.next().is("?")) ++count;
  }
  return count;
}

/// Gets a plain 401, without which a driver does not send the Basic authentication that it has.
class NeedsBasic : public NotAuthenticated {
 public:
  NeedsBasic()
      : NotAuthenticated("Sign in: give the connection the properties user and password.") {}
};

/// Answers one request.
class Call {
 public:
  Call(Surroundings& around, const json::value& body, const HttpExchange& exchange)
      : around_(around), body_(body), request_(&body, ""), exchange_(exchange) {
    const JsonField handle = request_["statementHandle"];
    connection_ = (handle.is_null() ? request_ : handle)["connectionId"].text_or("");
    const JsonField id = handle.is_null() ? request_["statementId"] : handle["id"];
    statement_id_ = static_cast<std::int32_t>(id.is_null() ? 0 : id.integer());
  }

  std::string answer() {
    static const std::map<std::string, std::string (Call::*)()> kInSession = {
        {"connectionSync", &Call::synchronise},
        {"createStatement", &Call::create_statement},
        {"closeStatement", &Call::close_statement},
        {"prepare", &Call::prepare},
        {"prepareAndExecute", &Call::prepare_and_execute},
        {"execute", &Call::execute},
        {"fetch", &Call::fetch},
        {"syncResults", &Call::sync_results}};
    const std::string kind = request_["request"].text();
    if (kind == "openConnection") return open_connection();
    if (kind == "databaseProperties") return database_properties();
    if (kind == "commit" || kind == "rollback") return response(kind);  // Nothing is ever written.
    if (kind == "closeConnection") return close_connection();
    join_session();
    if (const auto known = kInSession.find(kind); known != kInSession.end()) {
      return (this->*known->second)();
    }
    if (const std::optional<MetadataQuery> query = metadata_query(request_)) return list(*query);
    fail(ErrorKind::kUnsupported, "Avatica's {} is not supported: JDBC only runs queries.", kind);
  }

 private:
  void join_session() {
    session_ = around_.sessions.get(connection_);
    const auto& [user, password] = session_->owner();
    if (caller_->name == user) return;
    if (!caller_->name.empty()) throw NoSuchSession(connection_);
    if (!password) throw NeedsBasic();
    caller_ = around_.authenticator.sign_in(user, *password);
  }

  std::string close_connection() {
    try {
      join_session();
      around_.sessions.close(connection_);
    } catch (const NoSuchSession&) {  // NOLINT(bugprone-empty-catch): it is closed already.
    }
    return response("closeConnection");
  }

  /// Druid's JDBC clients give their credentials as properties.
  Session::Owner sign_in(const JsonField& info) {
    if (!caller_->name.empty()) return {.user = caller_->name};
    if (!info["user"].is_text() || !info["password"].is_text()) throw NeedsBasic();
    caller_ = around_.authenticator.sign_in(info["user"].text(), info["password"].text());
    return {.user = caller_->name, .password = info["password"].text()};
  }

  std::string open_connection() {
    json::object context;
    const JsonField info = request_["info"];
    for (const std::string& name : info.field_names()) {
      if (name == "user" || name == "password" || info[name].is_null()) continue;
      context[name] = info[name].scalar_text();
    }
    session_ = std::make_shared<Session>(sign_in(info), std::move(context));
    sql_request("SELECT 1", {});  // A bad property fails now.
    around_.sessions.open(request_["connectionId"].text(), session_);
    return response("openConnection");
  }

  // As /status does, this gives the version of the Druid whose API this is.
  static std::string database_properties() {
    return response("databaseProperties", {{"map",
                                            {{"GET_DATABASE_PRODUCT_NAME", "Druid"},
                                             {"GET_DATABASE_PRODUCT_VERSION", "37.0.0"},
                                             {"GET_DATABASE_MAJOR_VERSION", 37},
                                             {"GET_DATABASE_MINOR_VERSION", 0},
                                             {"GET_DEFAULT_TRANSACTION_ISOLATION", 0}}}});
  }

  std::string synchronise() {
    if (!request_["connProps"].is_object()) request_["connProps"].reject("an object");
    return response("connectionSync",
                    {{"connProps", session_->synchronise(body_.at("connProps").as_object())}});
  }

  void take_new_id() {
    statement_id_ = static_cast<std::int32_t>(around_.statements_made++ %
                                              std::numeric_limits<std::int32_t>::max());
  }

  std::string create_statement() {
    take_new_id();
    session_->add(statement_id_, std::make_shared<Statement>());
    return response("createStatement",
                    {{"connectionId", connection_}, {"statementId", statement_id_}});
  }

  std::string close_statement() {
    session_->close(statement_id_);
    return response("closeStatement");
  }

  SqlRequest sql_request(std::string_view sql, json::array parameters,
                         std::int64_t rows_max = -1) const {
    const json::object body = {
        {"query", sql}, {"context", session_->context()}, {"parameters", std::move(parameters)}};
    SqlRequest request = parse_sql_request(kJsonMedia, json::serialize(body));
    request.options.caller = caller_;
    if (rows_max > 0) {
      request.outer_limit =
          std::min<std::uint64_t>(rows_max, request.outer_limit.value_or(rows_max));
    }
    return request;
  }

  /// None if the query cannot be planned without its parameters' values.
  std::vector<Field> foresee_fields(const std::string& sql, std::size_t parameters) const {
    SqlRequest request = sql_request(sql, {});
    request.parameters.assign(parameters, make_literal({}, kNullType));
    try {
      return plan_request(request, BrokerQuery(around_.broker, request.options, sql)).fields;
    } catch (const Error& error) {
      if (parameters == 0 || error.kind() == ErrorKind::kInternal) throw;
      return {};
    }
  }

  std::string prepare() {
    const auto statement = std::make_shared<Statement>();
    statement->sql = request_["sql"].text();
    statement->rows_max = rows_max_of(request_);
    const std::size_t parameters = count_parameters(statement->sql);
    json::object signature =
        make_signature(statement->sql, foresee_fields(statement->sql, parameters), parameters);
    take_new_id();
    session_->add(statement_id_, statement);
    return response("prepare", {{"statement",
                                 {{"connectionId", connection_},
                                  {"id", statement_id_},
                                  {"signature", std::move(signature)}}}});
  }

  /// A cursor that has failed or ended is let go, with all that its query holds.
  std::string take_frame(std::unique_ptr<Cursor>& place, std::uint64_t offset, std::size_t rows,
                         std::vector<Field>* fields = nullptr) const {
    std::unique_ptr<Cursor> cursor = std::move(place);
    const Ticker::Subscription watching_client(around_.ticker, [this, &running = *cursor] {
      if (exchange_.client_gone()) running.cancel();
    });
    std::string frame = cursor->frame(offset, rows);
    if (fields != nullptr) *fields = cursor->fields();
    if (!cursor->is_done()) place = std::move(cursor);
    return frame;
  }

  /// Runs a query, and leaves its cursor in `place` if there is more than the first frame.
  std::string result_set(SqlRequest request, std::size_t rows, std::unique_ptr<Cursor>& place,
                         bool owns_statement) const {
    const std::string sql = request.query;
    const std::size_t parameters = request.parameters.size();
    place = std::make_unique<Cursor>(around_.broker, std::move(request));
    std::vector<Field> fields;
    const std::string frame = take_frame(place, 0, rows, &fields);
    return with_member(
        response("resultSet", {{"connectionId", connection_},
                               {"statementId", statement_id_},
                               {"ownStatement", owns_statement},
                               {"updateCount", -1},
                               {"signature", make_signature(sql, fields, parameters)}}),
        "firstFrame", frame);
  }

  template <typename MakeRequest>
  std::string run(const JsonField& first_rows, const MakeRequest& make_request) {
    const std::shared_ptr<Statement> statement = session_->find(statement_id_);
    std::string reply = response("executeResults", {{"missingStatement", !statement}});
    if (!statement) return reply;
    const std::scoped_lock lock(statement->mutex);
    statement->cursor.reset();
    const std::string rows =
        result_set(make_request(*statement), frame_rows(first_rows), statement->cursor, false);
    return with_member(std::move(reply), "results", '[' + rows + ']');
  }

  std::string prepare_and_execute() {
    return run(request_["maxRowsInFirstFrame"], [this](const Statement& /*statement*/) {
      return sql_request(request_["sql"].text(), {}, rows_max_of(request_));
    });
  }

  std::string execute() {
    json::array parameters;
    for (const JsonField& value : request_["parameterValues"].items()) {
      parameters.push_back(to_parameter(value));
    }
    return run(request_["maxRowCount"], [&](const Statement& statement) {
      return sql_request(statement.sql, std::move(parameters), statement.rows_max);
    });
  }

  std::string list(const MetadataQuery& query) {
    json::array parameters;
    for (const std::string& text : query.parameters) {
      parameters.push_back(json::object{{"type", "VARCHAR"}, {"value", text}});
    }
    SqlRequest request = sql_request(query.sql, std::move(parameters));
    request.outer_limit.reset();
    // Tools often leave these results open, so one that fits in a frame keeps no statement.
    const auto statement = std::make_shared<Statement>();
    take_new_id();
    std::string rows = result_set(std::move(request), std::numeric_limits<std::size_t>::max(),
                                  statement->cursor, true);
    if (statement->cursor) session_->add(statement_id_, statement);
    return rows;
  }

  std::string fetch() {
    const std::shared_ptr<Statement> statement = session_->find(statement_id_);
    if (!statement) return response("fetch", {{"missingStatement", true}});
    const std::scoped_lock lock(statement->mutex);
    if (!statement->cursor) return response("fetch", {{"missingResults", true}});
    return with_member(response("fetch"), "frame",
                       take_frame(statement->cursor, request_["offset"].integer(0),
                                  frame_rows(request_["fetchMaxRowCount"])));
  }

  // The driver asks to go on from a row of a result that has been lost. Running the query again
  // could repeat some rows and leave out others.
  std::string sync_results() {
    if (!session_->find(statement_id_))
      return response("syncResults", {{"missingStatement", true}});
    fail(ErrorKind::kUnavailable,
         "The rest of this result is lost, as its Broker has restarted, its timeout has passed, or "
         "it was left unread too long. Run the query again.");
  }

  Surroundings& around_;
  const json::value& body_;
  JsonField request_;
  const HttpExchange& exchange_;
  std::shared_ptr<const Caller> caller_ = exchange_.caller();
  std::string connection_;
  std::int32_t statement_id_ = 0;
  std::shared_ptr<Session> session_;
};

std::string_view sql_state(ErrorKind kind) {
  if (kind == ErrorKind::kInvalidInput) return "42000";
  if (kind == ErrorKind::kForbidden) return "28000";
  if (kind == ErrorKind::kUnsupported) return "0A000";
  return kind == ErrorKind::kTimeout ? "HYT00" : "HY000";
}

std::string error_response(const std::exception& exception) {
  constexpr int kMissingConnection = 1;
  constexpr int kOther = -1;
  const Error error = as_error(exception);
  const bool is_missing = dynamic_cast<const NoSuchSession*>(&exception) != nullptr;
  // Of a failure to prepare, the driver shows only `exceptions`.
  return response("error", {{"exceptions", json::array{error.what()}},
                            {"errorMessage", error.what()},
                            {"errorCode", is_missing ? kMissingConnection : kOther},
                            {"sqlState", is_missing ? "08003" : sql_state(error.kind())},
                            {"severity", "ERROR"}});
}

// The driver reads only the bodies of these two statuses.
void answer(Surroundings& around, HttpExchange& exchange) {
  int status = 200;
  std::string reply;
  try {
    const json::value body = parse_json(exchange.read_body(), "The request");
    reply = Call(around, body, exchange).answer();
  } catch (const NeedsBasic&) {
    throw;
  } catch (const std::exception& exception) {
    if (dynamic_cast<const NotAuthenticated*>(&exception) != nullptr) {
      log_warning("Refused the credentials of {}: {}", exchange.client_address(), exception.what());
    }
    status = 500;
    reply = error_response(exception);
  }
  exchange.reply(status, kJsonMedia, reply);
}

}  // namespace
}  // namespace ogham::avatica

namespace ogham {

void add_avatica_routes(Broker& broker, Authenticator& authenticator, Routes& routes) {
  const auto around = std::make_shared<avatica::Surroundings>(broker, authenticator);
  routes.add("POST", "/druid/v2/sql/avatica",
             [around](HttpExchange& exchange, const auto&) { answer(*around, exchange); });
  routes.add("POST", "/druid/v2/sql/avatica-protobuf", [](HttpExchange&, const auto&) {
    fail(ErrorKind::kUnsupported,
         "Avatica's protobuf transport is not supported. Connect to /druid/v2/sql/avatica/ with "
         "serialization=json.");
  });
}

}  // namespace ogham
