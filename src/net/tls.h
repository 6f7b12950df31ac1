#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace ogham {

/// PEM files.
struct TlsFiles {
  std::string cert_file;  // With any intermediate certificates after the server's own.
  std::string key_file;
  std::string ca_file;  // Empty for the system's authorities.

  bool enabled() const { return !cert_file.empty(); }
};

/// One end of a TLS connection. It only turns bytes into other bytes, and its owner carries them.
/// Its calls throw kUnavailable if the peer breaks the protocol or is not trusted. For one thread
/// at a time.
class TlsSession {
 public:
  /// Takes what has come from the peer.
  void feed(std::string_view received);
  /// What is to go to the peer.
  std::string take_output();

  /// False if it needs more from the peer.
  bool shake_hands();
  /// Empty if it needs more from the peer, and 0 once that has finished sending.
  std::optional<std::size_t> decrypt(char* buffer, std::size_t capacity);
  bool has_input() const;
  void encrypt(std::string_view text);
  /// Tells the peer that nothing follows.
  void close();

 private:
  friend class TlsClient;
  friend class TlsServer;

  explicit TlsSession(ssl_ctx_st* context);
  [[noreturn]] void fail_broken() const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

/// A server's certificate, read again whenever its files change. Thread-safe.
class TlsServer {
 public:
  /// Throws kInvalidInput, naming the file at fault.
  explicit TlsServer(TlsFiles files);

  std::unique_ptr<TlsSession> start_session();

 private:
  TlsFiles files_;
  std::mutex mutex_;
  std::string stamp_;  // Of the files when they were last tried.
  std::shared_ptr<ssl_ctx_st> context_;
};

/// The authorities that a client trusts. Thread-safe.
class TlsClient {
 public:
  /// Empty for the system's. Throws kInvalidInput.
  explicit TlsClient(const std::string& ca_file);

  /// The handshake fails unless the certificate names `host`, which may be an IP address.
  std::unique_ptr<TlsSession> start_session(const std::string& host) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace ogham
