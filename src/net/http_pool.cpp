#include "net/http_pool.h"

#include <array>
#include <utility>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/stopwatch.h"
#include "net/dial.h"
#include "net/error_reply.h"
#include "net/tls.h"

namespace ogham {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

constexpr std::size_t kReadBytes = 128 * 1024;
constexpr std::size_t kIdleConnectionsMax = 64;      // For each server.
constexpr Millis kIdleMillisMax = kMillisPerMinute;  // Half of what a server allows.
constexpr Millis kCancellationCheckMillis = 20;

}  // namespace

struct HttpPool::Connection {
  Socket socket;
  beast::flat_buffer input;
  Stopwatch idle;
};

class HttpPool::Call final : public ReplyBody {
 public:
  Call(HttpPool& pool, std::string address, std::string_view path, std::string body,
       const Cancellation& cancellation)
      : pool_(pool),
        address_(std::move(address)),
        cancellation_(cancellation),
        head_(fmt::format("POST {} HTTP/1.1\r\nHost: {}\r\nContent-Type: {}\r\n"
                          "Content-Length: {}\r\n{}\r\n",
                          path, address_, kBinaryType, body.size(), pool.credentials_)),
        body_(std::move(body)),
        connection_(pool.take_idle(address_)),
        may_be_stale_(connection_ != nullptr) {
    parser_.body_limit(boost::none);
    if (!connection_ || !send()) send_afresh();
  }

  ~Call() override {
    // A reset leaves no port waiting, however many calls are abandoned.
    if (connection_) connection_->socket.reset_on_close();
  }

  void read(std::span<char> buffer) override {
    if (!parser_.is_header_done()) read_head();
    if (read_some(buffer) < buffer.size()) fail_call("cut its reply short");
  }

  void finish() override {
    std::array<char, 1> extra{};
    try {
      if (read_some(extra) > 0 || !parser_.keep_alive() || connection_->input.size() > 0) return;
    } catch (const Error&) {
      return;  // The caller has all that it wanted.
    }
    pool_.keep_idle(address_, std::move(connection_));
  }

 private:
  [[noreturn]] void fail_call(std::string_view what) const {
    fail(ErrorKind::kUnavailable, "The server {} {}.", address_, what);
  }

  [[noreturn]] void fail_silent() const {
    fail_call(fmt::format("was silent for {} ms", pool_.silence_));
  }

  /// False if the connection has closed.
  bool send() {
    try {
      connection_->socket.write({head_, body_}, pool_.silence_);
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kTimeout) fail_silent();
      return false;
    }
  }

  void send_afresh() {
    may_be_stale_ = false;
    connection_ = std::make_unique<Connection>(dial(address_, pool_.silence_, pool_.tls_.get()));
    if (!send()) fail_call("closed the connection");
  }

  /// False if the connection has closed.
  bool receive() {
    // Counting polls rather than time, a pause of this process is not taken for the server's.
    for (Millis silent = 0; !connection_->socket.can_read(kCancellationCheckMillis);) {
      cancellation_.check();
      silent += kCancellationCheckMillis;
      if (silent >= pool_.silence_) fail_silent();
    }
    cancellation_.check();
    try {
      auto* space = static_cast<char*>(connection_->input.prepare(kReadBytes).data());
      const std::size_t count = connection_->socket.read_some(space, kReadBytes, pool_.silence_);
      connection_->input.commit(count);
      return count > 0;
    } catch (const Error&) {
      return false;
    }
  }

  void parse_more() {
    beast::flat_buffer& input = connection_->input;
    beast::error_code error = http::error::need_more;
    if (input.size() > 0) input.consume(parser_.put(input.data(), error));
    if (!error || error == http::error::need_buffer) return;
    if (error != http::error::need_more) fail_call("does not speak HTTP");
    if (receive()) {
      may_be_stale_ = false;
    } else if (may_be_stale_) {
      send_afresh();
    } else {
      fail_call("cut its reply short");
    }
  }

  void read_head() {
    while (!parser_.is_header_done()) parse_more();
    body_ = std::string();
    const auto status = static_cast<int>(parser_.get().result_int());
    if (status == 200) return;
    std::string text(kReadBytes, '\0');
    text.resize(read_some(text));
    const Error error = parse_error_reply(status, text);
    fail(error.kind() == ErrorKind::kResourceLimit ? error.kind() : ErrorKind::kUnavailable,
         "The server {} refused a call: {}", address_, error.what());
  }

  /// Falls short only at the end of the reply.
  std::size_t read_some(std::span<char> buffer) {
    http::buffer_body::value_type& body = parser_.get().body();
    body.data = buffer.data();
    body.size = buffer.size();
    while (body.size > 0 && !parser_.is_done()) parse_more();
    return buffer.size() - body.size;
  }

  HttpPool& pool_;
  std::string address_;
  const Cancellation& cancellation_;
  std::string head_;  // The request is kept until the reply begins, in case it must go again.
  std::string body_;
  std::unique_ptr<Connection> connection_;
  bool may_be_stale_;
  http::response_parser<http::buffer_body> parser_;
};

HttpPool::HttpPool(Millis silence, const ServerAccess& access)
    : silence_(silence),
      credentials_(access.authorization.empty()
                       ? ""
                       : fmt::format("Authorization: {}\r\n", access.authorization)),
      tls_(access.tls ? std::make_unique<const TlsClient>(access.ca_file) : nullptr) {}

HttpPool::~HttpPool() = default;

std::unique_ptr<ReplyBody> HttpPool::post(const std::string& address, std::string_view path,
                                          std::string body, const Cancellation& cancellation) {
  return std::make_unique<Call>(*this, address, path, std::move(body), cancellation);
}

std::unique_ptr<HttpPool::Connection> HttpPool::take_idle(const std::string& address) {
  const std::scoped_lock lock(mutex_);
  for (std::vector<std::unique_ptr<Connection>>& idle = idle_[address]; !idle.empty();) {
    std::unique_ptr<Connection> connection = std::move(idle.back());
    idle.pop_back();
    if (connection->idle.millis() < kIdleMillisMax && !connection->socket.can_read(0)) {
      return connection;
    }
  }
  return nullptr;
}

void HttpPool::keep_idle(const std::string& address, std::unique_ptr<Connection> connection) {
  connection->idle = {};
  const std::scoped_lock lock(mutex_);
  // A server that has gone is never called again, so nothing else would close its connections.
  std::erase_if(idle_, [](const auto& server) {
    return server.second.empty() || server.second.back()->idle.millis() >= kIdleMillisMax;
  });
  std::vector<std::unique_ptr<Connection>>& idle = idle_[address];
  if (idle.size() == kIdleConnectionsMax) idle.erase(idle.begin());
  idle.push_back(std::move(connection));
}

}  // namespace ogham
