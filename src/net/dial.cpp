#include "net/dial.h"

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include <boost/url/authority_view.hpp>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "base/error.h"
#include "net/tls.h"

namespace ogham {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

[[noreturn]] void fail_unreachable(const std::string& address, std::string_view cause) {
  fail(ErrorKind::kUnavailable, "Cannot reach the server {}: {}.", address, cause);
}

AddressList resolve(const std::string& address) {
  const auto authority = boost::urls::parse_authority(address);
  if (!authority || !authority->has_port()) fail_unreachable(address, "that is not host:port");
  const addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = ::getaddrinfo(authority->host_address().c_str(),
                                  std::string(authority->port()).c_str(), &hints, &found);
  if (error != 0) fail_unreachable(address, ::gai_strerror(error));
  return {found, ::freeaddrinfo};
}

Socket secure(Socket socket, const std::string& address, Millis patience, const TlsClient& tls) {
  try {
    socket.start_tls(tls.start_session(boost::urls::parse_authority(address)->host_address()),
                     patience);
  } catch (const Error& error) {
    const bool was_refused = error.kind() == ErrorKind::kUnavailable;
    fail(ErrorKind::kUnavailable, "Cannot reach the server {}. {}", address,
         was_refused ? error.what() : "It did not finish the TLS handshake.");
  }
  return socket;
}

}  // namespace

Socket dial(const std::string& address, Millis patience, const TlsClient* tls) {
  const timeval limit = {.tv_sec = patience / kMillisPerSecond,
                         .tv_usec = patience % kMillisPerSecond * 1000};
  const AddressList targets = resolve(address);
  int error = 0;
  for (const addrinfo* target = targets.get(); target != nullptr; target = target->ai_next) {
    File socket(::socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "a connection");
    const int descriptor = socket.descriptor();
    // On Linux the time limit for sending is also that for connecting.
    if (descriptor >= 0 &&
        ::setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
        ::connect(descriptor, target->ai_addr, target->ai_addrlen) == 0) {
      if (tls == nullptr) return Socket(std::move(socket));
      return secure(Socket(std::move(socket)), address, patience, *tls);
    }
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  fail_unreachable(address, std::generic_category().message(error));
}

}  // namespace ogham
