#include "roles/router/forwarder.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "base/hash.h"
#include "base/number_text.h"
#include "base/stopwatch.h"
#include "net/auth/authenticator.h"
#include "net/auth/caller.h"
#include "net/routes.h"
#include "roles/office.h"

namespace ogham {
namespace {

constexpr std::string_view kForwardedHeader = "X-Ogham-Forwarded";
constexpr std::size_t kIdleConnectionsMax = 32;  // To each server.
constexpr Millis kIdleMillisMax = kMillisPerMinute;
constexpr Millis kConnectMillis = 2 * kMillisPerSecond;
constexpr Millis kLeaderPatienceMillis = 5 * kMillisPerSecond;
constexpr Millis kListPatienceMillis = 30 * kMillisPerSecond;
constexpr Millis kUnlistedMillis = 1500;  // After which a silent server counts as gone.
constexpr int kRedirectedStatus = 307;
constexpr std::int64_t kLongBodyBytes = 1 << 20;
constexpr std::chrono::milliseconds kRetryPause{25};

// Until this much has come, the client has heard nothing, and another Broker can start afresh.
constexpr std::size_t kHeldBytes = 256 * 1024;

/// A call like the client's, without its body.
HttpCall call_like(const HttpExchange& exchange) {
  HttpCall call = {.method = std::string(exchange.method()),
                   .path = std::string(exchange.target()),
                   .content_type = std::string(exchange.header("Content-Type")),
                   .headers = {{.name = std::string(kForwardedHeader), .value = "1"}},
                   .ignores_proxy = true,
                   .connect_timeout = kConnectMillis};
  if (const std::string& user = exchange.caller()->name; !user.empty()) {
    call.headers.push_back({.name = std::string(kUserHeader), .value = user});
  }
  if (call.method == "HEAD") call.method = "GET";  // libcurl would wait for the body.
  return call;
}

/// Gives a server's reply to the client. It must not move once `call` refers to it.
class Relay {
 public:
  Relay(HttpExchange& exchange, HttpCall& call) : exchange_(exchange) {
    call.before_download = [this](const HttpReply& head) { head_ = head; };
    call.download = [this](std::string_view piece) { pass(piece); };
  }

  Millis silent_millis() const { return silence_.millis(); }
  bool client_has_heard() const { return started_; }

  void finish(const HttpReply& reply) {
    head_ = reply;
    if (!started_) copy_headers();
    exchange_.reply(reply.status, reply.header("Content-Type"), reply.ok() ? held_ : reply.body);
  }

 private:
  void pass(std::string_view piece) {
    silence_ = {};
    held_.append(piece);
    if (held_.size() < kHeldBytes) return;
    if (!std::exchange(started_, true)) copy_headers();
    exchange_.send_piece(head_.header("Content-Type"), held_);
    held_.clear();
    silence_ = {};  // A slow client is not the server's silence.
  }

  void copy_headers() {
    for (const auto& [name, value] : head_.headers) {
      const bool passes = name.starts_with("X-Druid-") || name.starts_with("X-Ogham-") ||
                          name == "Allow" || name == "Retry-After" || name == "WWW-Authenticate";
      if (passes) exchange_.add_header(name, value);
    }
  }

  HttpExchange& exchange_;
  HttpReply head_;
  std::string held_;
  Stopwatch silence_;
  bool started_ = false;
};

/// Passes the body on as it comes, so that its size does not matter here.
void stream_body(HttpExchange& exchange, HttpCall& call, bool& body_begun) {
  call.upload = [&](char* buffer, std::size_t capacity) {
    body_begun = true;
    return exchange.read_some(buffer, capacity);
  };
  call.upload_size = parse_long(exchange.header("Content-Length"));
}

/// Of an Avatica request. Empty if it names none, which is for a Broker to refuse.
std::string connection_id(std::string_view body) {
  boost::system::error_code ignored;
  const boost::json::value request = boost::json::parse(body, ignored);
  for (const char* pointer : {"/connectionId", "/statementHandle/connectionId"}) {
    const boost::json::value* id = request.find_pointer(pointer, ignored);
    if (id != nullptr && id->is_string()) return std::string(id->get_string());
  }
  return {};
}

bool has_long_body(const HttpExchange& exchange) {
  return !exchange.header("Transfer-Encoding").empty() ||
         parse_long(exchange.header("Content-Length")).value_or(0) > kLongBodyBytes;
}

}  // namespace

bool was_forwarded(const HttpExchange& exchange) {
  return !exchange.header(kForwardedHeader).empty();
}

void fail_no_leader(Leader office) {
  fail(ErrorKind::kUnavailable,
       "No {} leads. Check that one is running, and can reach ZooKeeper and the metadata store.",
       title_of(office));
}

std::vector<std::string> Forwarder::servers(std::string_view role) const {
  std::vector<std::string> addresses;
  for (MemberNotice& member : directory_.members()) {
    if (std::ranges::contains(member.roles, role)) addresses.push_back(std::move(member.address));
  }
  return addresses;
}

void Forwarder::to_any_broker(HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  call.body = exchange.read_body();
  std::vector<std::string> addresses = brokers();
  if (!addresses.empty()) {
    std::ranges::rotate(addresses, addresses.begin() + turn_++ % addresses.size());
  }
  to_first_broker(exchange, call, addresses);
}

void Forwarder::to_broker_of_connection(HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  call.body = exchange.read_body();
  const std::string connection = connection_id(call.body);
  std::vector<std::string> addresses = brokers();
  // So a Broker that comes or goes moves only its own share of the connections.
  std::ranges::sort(addresses, {},
                    [&](const std::string& address) { return hash_bytes(connection + address); });
  to_first_broker(exchange, call, addresses);
}

void Forwarder::to_first_broker(HttpExchange& exchange, HttpCall& call,
                                std::span<const std::string> addresses) {
  if (addresses.empty()) fail(ErrorKind::kUnavailable, "No Broker is running.");
  call.repeatable = true;
  for (const std::string& address : addresses) {
    const bool is_last = &address == &addresses.back();
    Relay relay(exchange, call);
    // A Broker that is paused says nothing, but it does leave the directory.
    Stopwatch unlisted;
    call.interrupted = [&] {
      if (std::ranges::contains(brokers(), address)) unlisted = {};
      if (std::min(unlisted.millis(), relay.silent_millis()) > kUnlistedMillis) {
        fail(ErrorKind::kUnavailable, "The Broker {} has gone.", address);
      }
      return exchange.client_gone();
    };
    try {
      const HttpReply reply = send(address, call);
      if (reply.status == kMisdirectedStatus) {
        fail(ErrorKind::kUnavailable, "The Broker {} is not ready.", address);
      }
      relay.finish(reply);
      return;
    } catch (const Error& error) {
      if (is_last || relay.client_has_heard() || error.kind() != ErrorKind::kUnavailable) throw;
    }
  }
}

bool Forwarder::to_other_brokers(const std::string& own_address, const HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  call.silence_timeout = kConnectMillis;
  bool succeeded = false;
  for (const std::string& address : brokers()) {
    if (address == own_address) continue;
    try {
      succeeded |= send(address, call).ok();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
    }
  }
  return succeeded;
}

void Forwarder::to_all(std::span<const std::string> addresses, HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  call.repeatable = true;
  call.silence_timeout = kListPatienceMillis;
  boost::json::array items;
  for (const std::string& address : addresses) {
    const HttpReply reply = send(address, call);
    if (reply.status == kMisdirectedStatus) continue;  // It is starting, and has nothing to list.
    if (!reply.ok()) {
      exchange.reply(reply.status, reply.header("Content-Type"), reply.body);
      return;
    }
    const boost::json::value part = boost::json::parse(reply.body);
    items.insert(items.end(), part.as_array().begin(), part.as_array().end());
  }
  exchange.reply(200, kJsonMedia, boost::json::serialize(items));
}

void Forwarder::to_leader(Leader office, HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  bool body_begun = false;
  if (path_starts_with(exchange.path(), "/ogham/v1/uploads")) {
    stream_body(exchange, call, body_begun);
  } else {
    call.body = exchange.read_body();
  }

  for (const Stopwatch waited; waited.millis() < kLeaderPatienceMillis && !body_begun;
       std::this_thread::sleep_for(kRetryPause)) {
    const std::optional<std::string> leader = directory_.leader(office);
    if (!leader) continue;
    Relay relay(exchange, call);
    call.interrupted = [&] {
      if (directory_.leader(office) != leader) {
        fail(ErrorKind::kUnavailable,
             "The {} lost its office before it answered, so the request may or may not have taken "
             "effect.",
             title_of(office));
      }
      return exchange.client_gone();
    };
    try {
      const HttpReply reply = send(*leader, call);
      if (reply.status == kMisdirectedStatus) continue;
      relay.finish(reply);
      return;
    } catch (const NotConnected&) {
      continue;
    } catch (const Error& error) {
      const bool harmless = call.method == "GET" && !relay.client_has_heard();
      if (!harmless || error.kind() != ErrorKind::kUnavailable) throw;
    }
  }
  fail_no_leader(office);
}

void Forwarder::to_push_host(const std::string& address, HttpExchange& exchange) {
  HttpCall call = call_like(exchange);
  for (const char* name : {"Idempotency-Key", "Content-Encoding"}) {
    const std::string_view value = exchange.header(name);
    if (!value.empty()) call.headers.push_back({.name = name, .value = std::string(value)});
  }
  bool body_begun = false;
  if (has_long_body(exchange)) {
    stream_body(exchange, call, body_begun);
  } else {
    call.body = exchange.read_body();
    call.repeatable = !exchange.header("Idempotency-Key").empty();
  }

  Relay relay(exchange, call);
  Stopwatch unlisted;
  call.interrupted = [&] {
    if (std::ranges::contains(directory_.members(), address, &MemberNotice::address)) unlisted = {};
    if (unlisted.millis() > kUnlistedMillis) {
      fail(ErrorKind::kUnavailable,
           "The MiddleManager {} went before it answered, so the request may or may not have taken "
           "effect.",
           address);
    }
    return exchange.client_gone();
  };
  const HttpReply reply = send(address, call);
  if (reply.status == kMisdirectedStatus || reply.status == kRedirectedStatus) {
    fail(ErrorKind::kUnavailable,
         "The MiddleManager {} is starting, or no longer has the datasource's log. Try again.",
         address);
  }
  relay.finish(reply);
}

HttpReply Forwarder::send(const std::string& address, const HttpCall& call) {
  std::unique_ptr<HttpClient> client;
  {
    const std::scoped_lock lock(mutex_);
    if (auto& idle = idle_[address].clients; !idle.empty()) {
      client = std::move(idle.back());
      idle.pop_back();
    }
  }
  if (!client) client = std::make_unique<HttpClient>(peers_.url_of(address), "", peers_);
  HttpReply reply = client->send(call);
  const std::scoped_lock lock(mutex_);
  Idle& idle = idle_[address];
  idle.since_use = {};
  if (idle.clients.size() < kIdleConnectionsMax) idle.clients.push_back(std::move(client));
  // Those of a server that has gone would stay open for ever.
  std::erase_if(
      idle_, [](const auto& server) { return server.second.since_use.millis() > kIdleMillisMax; });
  return reply;
}

}  // namespace ogham
