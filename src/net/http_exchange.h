#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace ogham {

struct Caller;

constexpr std::string_view kJsonMedia = "application/json";

/// One request and its reply. For the thread that handles it.
class HttpExchange {
 public:
  virtual ~HttpExchange() = default;

  virtual std::string_view method() const = 0;
  /// The path and query as they were sent, validly encoded.
  virtual std::string_view target() const = 0;
  /// The path's segments, decoded, without the empty one after a trailing slash.
  virtual const std::vector<std::string>& path() const = 0;
  virtual std::optional<std::string> query_parameter(std::string_view name) const = 0;
  /// The first header of that name, or empty.
  virtual std::string_view header(std::string_view name) const = 0;

  /// "http" or "https".
  virtual std::string_view scheme() const = 0;
  virtual std::string client_address() const = 0;

  /// Reads on in the body, which may have any size. Returns 0 at its end.
  virtual std::size_t read_some(char* buffer, std::size_t capacity) = 0;
  /// The whole body. Throws kResourceLimit above limits.body_size.
  virtual std::string read_body() = 0;

  /// Adds a header to the reply, or to an error that replaces it. Throws kInvalidInput if the
  /// value has control characters.
  virtual void add_header(std::string_view name, std::string_view value) = 0;

  /// Sends a piece of a reply of status 200 whose length is not yet known. From then on an error
  /// can only cut the connection, which tells the client that the reply is incomplete.
  virtual void send_piece(std::string_view content_type, std::string_view piece) = 0;
  /// Sends the whole reply in one write, or else its last piece.
  virtual void reply(int status, std::string_view content_type, std::string_view body) = 0;

  /// How long sending waits for a client that reads nothing. limits.silence_timeout unless set.
  virtual void set_send_patience(Millis patience) = 0;
  /// Whether a piece of a few bytes would go without waiting.
  virtual bool can_send() const = 0;
  /// Whether the client has closed its end of the connection. Any thread may ask.
  virtual bool client_gone() const = 0;
  /// That of the reply, or 0 until it begins.
  virtual int status() const = 0;

  /// Who sent the request. Asking before that is known is a bug, and throws.
  const std::shared_ptr<const Caller>& caller() const {
    ensure(caller_ != nullptr, "a request was not authenticated");
    return caller_;
  }
  void set_caller(std::shared_ptr<const Caller> caller) { caller_ = std::move(caller); }

  /// For the audit log: what the request changes, where its path does not say. It holds no secret.
  const std::string& subject() const { return subject_; }
  void set_subject(std::string subject) { subject_ = std::move(subject); }

 private:
  std::shared_ptr<const Caller> caller_;
  std::string subject_;
};

/// Answers requests, from many threads at once. An exception becomes Druid's error JSON.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  virtual void handle(HttpExchange& exchange) = 0;
};

/// Decodes application/x-www-form-urlencoded text. Throws kInvalidInput for a stray percent sign.
std::string decode_form_text(std::string_view text);

}  // namespace ogham
