#include "net/socket.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <span>
#include <utility>

#include <arpa/inet.h>
#include <boost/container/small_vector.hpp>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/stopwatch.h"
#include "net/addresses.h"
#include "net/tls.h"

namespace ogham {
namespace {

constexpr Millis kLingerMillis = 2000;
constexpr int kAcceptRetryMillis = 20;
constexpr std::size_t kEncryptedStepBytes = 256 * 1024;

template <typename T>
void set_option(const File& socket, int level, int name, const T& value) {
  ::setsockopt(socket.descriptor(), level, name, &value, sizeof value);
}

[[noreturn]] void fail_peer_gone() {
  fail(ErrorKind::kCancelled, "The client closed the connection.");
}

}  // namespace

Socket::Socket(File descriptor) : descriptor_(std::move(descriptor)) {
  set_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
}

Socket::Socket(Socket&& other) noexcept = default;

Socket::~Socket() = default;

bool Socket::starts_with_handshake(Millis patience) {
  constexpr char kHandshakeRecord = 22;
  char first = 0;
  receive(&first, 1, patience, MSG_PEEK);
  return first == kHandshakeRecord;
}

void Socket::start_tls(std::unique_ptr<TlsSession> session, Millis patience) {
  tls_ = std::move(session);
  for (const Stopwatch waited; !tls_->shake_hands();) {
    if (!exchange_records(patience - waited.millis())) {
      fail(ErrorKind::kUnavailable, "TLS failed: the connection was closed.");
    }
  }
  send({tls_->take_output()}, patience);
}

bool Socket::exchange_records(Millis patience) {
  if (const std::string output = tls_->take_output(); !output.empty()) send({output}, patience);
  thread_local std::string received(kEncryptedStepBytes / 4, '\0');
  const std::size_t count = receive(received.data(), received.size(), patience);
  tls_->feed({received.data(), count});
  return count > 0;
}

std::string Socket::peer_address() const {
  SocketAddress address{};
  socklen_t size = sizeof address;
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (::getpeername(descriptor_.descriptor(), &address.general, &size) != 0) return {};
  const void* host = &address.v6.sin6_addr;
  if (address.general.sa_family == AF_INET) host = &address.v4.sin_addr;
  ::inet_ntop(address.general.sa_family, host, text.data(), text.size());
  return text.data();
}

bool Socket::is_ready(short event, Millis patience) const {
  pollfd wanted = {.fd = descriptor_.descriptor(), .events = event};
  const auto millis = static_cast<int>(std::clamp<Millis>(patience, 0, INT_MAX));
  int count = 0;
  while ((count = ::poll(&wanted, 1, millis)) < 0 && errno == EINTR) {
  }
  return count != 0;
}

void Socket::wait_until_ready(short event, Millis patience) const {
  if (!is_ready(event, patience)) fail(ErrorKind::kTimeout, "The client was silent for too long.");
}

bool Socket::can_read(Millis patience) const {
  return (tls_ && tls_->has_input()) || is_ready(POLLIN, patience);
}

bool Socket::can_write() const {
  return is_ready(POLLOUT, 0);
}

bool Socket::peer_gone() const {
  return is_ready(POLLRDHUP, 0);
}

std::size_t Socket::read_some(char* buffer, std::size_t capacity, Millis patience) {
  if (!tls_) return receive(buffer, capacity, patience);
  for (const Stopwatch waited;;) {
    if (const std::optional<std::size_t> count = tls_->decrypt(buffer, capacity)) return *count;
    if (!exchange_records(patience - waited.millis())) return 0;
  }
}

void Socket::write(std::initializer_list<std::string_view> pieces, Millis patience) {
  if (!tls_) {
    send(pieces, patience);
    return;
  }
  for (std::string_view piece : pieces) {
    for (; piece.size() > kEncryptedStepBytes; piece.remove_prefix(kEncryptedStepBytes)) {
      tls_->encrypt(piece.substr(0, kEncryptedStepBytes));
      send({tls_->take_output()}, patience);
    }
    if (!piece.empty()) tls_->encrypt(piece);
  }
  send({tls_->take_output()}, patience);
}

std::size_t Socket::receive(char* buffer, std::size_t capacity, Millis patience, int flags) {
  while (true) {
    const ssize_t count = ::recv(descriptor_.descriptor(), buffer, capacity, flags | MSG_DONTWAIT);
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EAGAIN) fail_peer_gone();
    wait_until_ready(POLLIN, patience);
  }
}

void Socket::send(std::initializer_list<std::string_view> pieces, Millis patience) {
  boost::container::small_vector<iovec, 4> all;
  for (const std::string_view piece : pieces) {
    all.push_back({.iov_base = const_cast<char*>(piece.data()), .iov_len = piece.size()});
  }
  for (std::span<iovec> rest(all.data(), all.size()); !rest.empty();) {
    const msghdr message = {.msg_iov = rest.data(), .msg_iovlen = rest.size()};
    const ssize_t count =
        ::sendmsg(descriptor_.descriptor(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0) {
      if (errno != EAGAIN) fail_peer_gone();
      wait_until_ready(POLLOUT, patience);
      continue;
    }
    auto sent = static_cast<std::size_t>(count);
    for (; !rest.empty() && sent >= rest[0].iov_len; rest = rest.subspan(1)) {
      sent -= rest[0].iov_len;
    }
    if (rest.empty()) return;
    rest[0].iov_base = static_cast<char*>(rest[0].iov_base) + sent;
    rest[0].iov_len -= sent;
  }
}

void Socket::finish() {
  if (tls_) {
    tls_->close();
    send({tls_->take_output()}, kLingerMillis);
  }
  ::shutdown(descriptor_.descriptor(), SHUT_WR);
  std::array<char, 16384> discarded{};
  for (const Stopwatch lingering; lingering.millis() < kLingerMillis;) {
    if (receive(discarded.data(), discarded.size(), kLingerMillis) == 0) return;
  }
}

void Socket::reset_on_close() {
  set_option(descriptor_, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

void Socket::interrupt() {
  ::shutdown(descriptor_.descriptor(), SHUT_RDWR);
}

Listener::Listener(const std::string& host, std::uint16_t port) : descriptor_(-1, "a socket") {
  const SocketAddress address = resolve(host, port);
  descriptor_ =
      File(::socket(address.general.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket");
  if (descriptor_.descriptor() < 0) fail_io("create", "a socket");
  set_option(descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
  if (::bind(descriptor_.descriptor(), &address.general, sizeof address) == 0 &&
      ::listen(descriptor_.descriptor(), SOMAXCONN) == 0) {
    return;
  }
  if (errno != EADDRINUSE) fail_io("listen on", join_address(host, port));
  fail(ErrorKind::kConflict, "Port {} is in use. Stop what uses it, or choose another with --port.",
       port);
}

std::uint16_t Listener::port() const {
  SocketAddress address{};
  socklen_t size = sizeof address;
  ::getsockname(descriptor_.descriptor(), &address.general, &size);
  return ntohs(address.general.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

std::optional<Socket> Listener::accept() {
  while (true) {
    const int accepted = ::accept4(descriptor_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
    if (accepted >= 0) return Socket(File(accepted, "a connection"));
    if (errno == EINVAL) return std::nullopt;
    ::poll(nullptr, 0, kAcceptRetryMillis);  // Out of descriptors, until a connection ends.
  }
}

void Listener::interrupt() {
  ::shutdown(descriptor_.descriptor(), SHUT_RDWR);
}

}  // namespace ogham
