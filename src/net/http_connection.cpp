#include "net/http_connection.h"

#include <algorithm>
#include <array>
#include <iterator>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "base/stopwatch.h"
#include "net/error_reply.h"
#include "net/tls.h"

namespace ogham {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;
namespace urls = boost::urls;

constexpr std::size_t kReadBytes = 64 * 1024;

constexpr std::string_view kSafetyHeaders =
    "X-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n";

class Exchange final : public HttpExchange {
 public:
  /// `input` holds what has been received and not yet parsed, from one request to the next.
  Exchange(Socket& socket, beast::flat_buffer& input) : socket_(socket), input_(input) {
    parser_.header_limit(limits().header_bytes);
    parser_.body_limit(boost::none);
  }

  /// Answers one request, and returns whether another may follow.
  bool run(HttpHandler& handler) {
    if (input_.size() == 0 && !receive(limits().silence_timeout)) return false;
    try {
      read_head();
      handler.handle(*this);
      ensure(finished_, "a route gave no reply");
    } catch (const std::exception& exception) {
      if (started()) {
        // Without chunks, the end of the connection would pass for the end of the reply.
        if (!chunked()) socket_.reset_on_close();
        return false;
      }
      reply_with(as_error(exception));
    }
    if (!keep_alive_) socket_.finish();
    return keep_alive_;
  }

  void reply_with(const Error& error) {
    reply(http_status(error.kind()), kJsonMedia, error_json(error));
  }

  std::string_view method() const override { return parser_.get().method_string(); }
  std::string_view target() const override { return parser_.get().target(); }
  const std::vector<std::string>& path() const override { return path_; }
  std::string_view header(std::string_view name) const override { return parser_.get()[name]; }

  std::string_view scheme() const override { return socket_.is_encrypted() ? "https" : "http"; }
  std::string client_address() const override { return socket_.peer_address(); }

  std::optional<std::string> query_parameter(std::string_view name) const override {
    const urls::params_view parameters = target_.params();
    const auto found = parameters.find(name);
    if (found == parameters.end()) return std::nullopt;
    return (*found).value;
  }

  std::size_t read_some(char* buffer, std::size_t capacity) override {
    if (std::exchange(awaits_continue_, false)) {
      socket_.write({"HTTP/1.1 100 Continue\r\n\r\n"}, limits().silence_timeout);
    }
    http::buffer_body::value_type& body = parser_.get().body();
    body.data = buffer;
    body.size = capacity;
    while (body.size > 0 && !parser_.is_done()) parse_more(limits().silence_timeout);
    return capacity - body.size;
  }

  std::string read_body() override {
    std::string body;
    std::uint64_t size = parser_.content_length().value_or(0);
    while (size <= limits().body_bytes && !parser_.is_done()) {
      const std::size_t start = body.size();
      body.resize(start + parser_.content_length_remaining().value_or(kReadBytes));
      size = start + read_some(body.data() + start, body.size() - start);
      body.resize(size);
    }
    if (size <= limits().body_bytes) return body;
    fail(ErrorKind::kResourceLimit,
         "The request's body is over the limit of {} (limits.body_size). Send large data with "
         "`ogham ingest`.",
         format_bytes(limits().body_bytes));
  }

  void add_header(std::string_view name, std::string_view value) override {
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' ' || c == 0x7F; })) {
      fail(ErrorKind::kInvalidInput, "The value for the header {} has a control character.", name);
    }
    fmt::format_to(std::back_inserter(headers_), "{}: {}\r\n", name, value);
  }

  void send_piece(std::string_view content_type, std::string_view piece) override {
    if (!started()) {
      const std::string_view framing = chunked() ? "Transfer-Encoding: chunked\r\n" : "";
      socket_.write({start_reply(200, content_type, framing)}, send_patience_);
    }
    if (!chunked()) {
      socket_.write({piece}, send_patience_);
    } else if (!piece.empty()) {
      socket_.write({fmt::format("{:x}\r\n", piece.size()), piece, "\r\n"}, send_patience_);
    }
  }

  void reply(int status, std::string_view content_type, std::string_view body) override {
    if (started()) {
      send_piece(content_type, body);
      if (chunked()) socket_.write({"0\r\n\r\n"}, send_patience_);
    } else {
      const std::string framing = fmt::format("Content-Length: {}\r\n", body.size());
      socket_.write({start_reply(status, content_type, framing), method() == "HEAD" ? "" : body},
                    send_patience_);
    }
    finished_ = true;
  }

  void set_send_patience(Millis patience) override { send_patience_ = patience; }
  bool can_send() const override { return socket_.can_write(); }
  bool client_gone() const override { return socket_.peer_gone(); }
  int status() const override { return status_; }

 private:
  bool started() const { return status_ != 0; }
  bool chunked() const { return parser_.get().version() >= 11; }

  bool receive(Millis patience) {
    auto* space = static_cast<char*>(input_.prepare(kReadBytes).data());
    const std::size_t count = socket_.read_some(space, kReadBytes, patience);
    input_.commit(count);
    return count > 0;
  }

  void parse_more(Millis patience) {
    beast::error_code error = http::error::need_more;
    if (input_.size() > 0) input_.consume(parser_.put(input_.data(), error));
    if (!error || error == http::error::need_buffer) return;
    // The parser sets no limit of its own to a chunk's header.
    const bool endless = error == http::error::need_more && input_.size() > limits().header_bytes;
    if (error == http::error::header_limit || endless) {
      fail(ErrorKind::kResourceLimit,
           "The request's headers are over the limit of {} (limits.header_size).",
           format_bytes(limits().header_bytes));
    }
    if (error != http::error::need_more) {
      fail(ErrorKind::kInvalidInput, "The request is not valid HTTP: {}.", error.message());
    }
    if (patience <= 0 || !socket_.can_read(patience)) {
      fail(ErrorKind::kTimeout, "The request did not come in time (limits.{}).",
           parser_.is_header_done() ? "silence_timeout" : "header_timeout");
    }
    if (!receive(patience)) fail(ErrorKind::kInvalidInput, "The request was cut short.");
  }

  void read_head() {
    for (const Stopwatch waited; !parser_.is_header_done();) {
      parse_more(limits().header_timeout - waited.millis());
    }
    awaits_continue_ = beast::iequals(header("Expect"), "100-continue");

    const auto target = urls::parse_origin_form(parser_.get().target());
    if (!target) fail(ErrorKind::kInvalidInput, "The request's path is not validly URL-encoded.");
    target_ = *target;
    for (std::string segment : target_.segments()) path_.push_back(std::move(segment));
    if (!path_.empty() && path_.back().empty()) path_.pop_back();
  }

  std::string start_reply(int status, std::string_view content_type, std::string_view framing) {
    status_ = status;
    keep_alive_ = parser_.is_done() && parser_.keep_alive() && !framing.empty();
    const std::string_view reason = http::obsolete_reason(http::int_to_status(status));
    return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\n{}Connection: {}\r\n{}{}\r\n", status,
                       reason, content_type, framing, keep_alive_ ? "keep-alive" : "close",
                       kSafetyHeaders, headers_);
  }

  Socket& socket_;
  beast::flat_buffer& input_;
  http::request_parser<http::buffer_body> parser_;
  urls::url_view target_;
  std::vector<std::string> path_;
  std::string headers_;
  Millis send_patience_ = limits().silence_timeout;
  bool awaits_continue_ = false;
  int status_ = 0;
  bool finished_ = false;
  bool keep_alive_ = false;
};

}  // namespace

void serve_connection(Socket& socket, HttpHandler& handler, TlsServer* tls) {
  try {
    beast::flat_buffer input;
    if (tls != nullptr && !socket.starts_with_handshake(limits().header_timeout)) {
      Exchange(socket, input)
          .reply_with({ErrorKind::kInvalidInput, "This port speaks TLS. Use https://."});
      socket.finish();
      return;
    }
    if (tls != nullptr) socket.start_tls(tls->start_session(), limits().header_timeout);
    while (Exchange(socket, input).run(handler)) {
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
}

void refuse_connection(Socket& socket, std::string_view reason) {
  try {
    beast::flat_buffer input;
    Exchange(socket, input).reply_with({ErrorKind::kCapacity, std::string(reason)});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell.
  }
}

std::string decode_form_text(std::string_view text) {
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) {
    fail(ErrorKind::kInvalidInput,
         "The body is not validly URL-encoded. Encode it, or set Content-Type to text/plain or "
         "application/json.");
  }
  urls::encoding_opts options;
  options.space_as_plus = true;
  return encoded->decode(options);
}

}  // namespace ogham
