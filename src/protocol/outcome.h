#pragma once

#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "base/error.h"
#include "net/error_reply.h"
#include "protocol/message.h"

// A reply on the wire is a value or an error.

namespace ogham {

struct Failure {
  ErrorKind kind = ErrorKind::kInternal;
  std::string message;
  std::optional<TextPosition> position;

  [[noreturn]] void rethrow() const { throw Error(kind, message, position); }
};

template <typename Reply>
using Outcome = std::variant<Failure, Reply>;

/// For the callee: what `call` returns or throws, as a message.
template <typename Reply, typename Call>
std::string encode_outcome(const Call& call) {
  try {
    return encode_message(Outcome<Reply>(call()));
  } catch (const std::exception& exception) {
    const Error error = as_error(exception);
    return encode_message(Outcome<Reply>(
        Failure{.kind = error.kind(), .message = error.what(), .position = error.position()}));
  }
}

/// For the caller: returns the reply, or throws the callee's error.
template <typename Reply>
Reply decode_outcome(std::string_view bytes) {
  auto outcome = decode_message<Outcome<Reply>>(bytes);
  if (const auto* failure = std::get_if<Failure>(&outcome)) failure->rethrow();
  return std::get<Reply>(std::move(outcome));
}

}  // namespace ogham
