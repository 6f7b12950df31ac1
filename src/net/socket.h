#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/time.h"

namespace ogham {

class TlsSession;

/// A TCP connection whose calls block, but only for so long. They throw kTimeout when that time
/// is up, and kCancelled if the peer has gone.
class Socket {
 public:
  explicit Socket(File descriptor);
  Socket(Socket&& other) noexcept;
  ~Socket();

  /// Waits for the first byte, and says whether a TLS handshake starts with it.
  bool starts_with_handshake(Millis patience);
  /// Shakes hands, after which all that passes is encrypted. Throws kUnavailable if that fails.
  void start_tls(std::unique_ptr<TlsSession> session, Millis patience);
  bool is_encrypted() const { return tls_ != nullptr; }

  /// The peer's IP address.
  std::string peer_address() const;

  /// Whether a read, or a short write, would return at once.
  bool can_read(Millis patience) const;
  bool can_write() const;
  /// Whether the peer has closed its end, or interrupt() was called.
  bool peer_gone() const;

  /// Returns 0 once the peer has finished sending.
  std::size_t read_some(char* buffer, std::size_t capacity, Millis patience);
  /// Sends the pieces in one system call if it can. `patience` starts again with any progress.
  void write(std::initializer_list<std::string_view> pieces, Millis patience);

  /// Tells the peer that nothing follows, then discards its input for a while: closing a socket
  /// with unread input would reset it, and could lose the reply.
  void finish();
  /// Makes closing the socket reset the connection, which no client takes for a proper end.
  void reset_on_close();
  /// Ends calls in progress and to come. Any thread may call it.
  void interrupt();

 private:
  bool is_ready(short event, Millis patience) const;
  void wait_until_ready(short event, Millis patience) const;
  std::size_t receive(char* buffer, std::size_t capacity, Millis patience, int flags = 0);
  void send(std::initializer_list<std::string_view> pieces, Millis patience);
  /// Sends what the session has to say, and gives it the answer. False at the connection's end.
  bool exchange_records(Millis patience);

  File descriptor_;
  std::unique_ptr<TlsSession> tls_;
};

class Listener {
 public:
  /// Port 0 means any free one. Throws kConflict if the port is taken.
  Listener(const std::string& host, std::uint16_t port);

  std::uint16_t port() const;

  /// Waits for a connection. Returns nothing once interrupted.
  std::optional<Socket> accept();
  /// Thread-safe.
  void interrupt();

 private:
  File descriptor_;
};

}  // namespace ogham
