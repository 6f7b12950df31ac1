#include "net/tls.h"

#include <new>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/stat.h>

#include "base/error.h"

namespace ogham {
namespace {

using Context = std::shared_ptr<SSL_CTX>;

/// The first of this thread's errors is the most specific.
std::string take_reason() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "no reason is given";
}

[[noreturn]] void fail_file(std::string_view setting, const std::string& path) {
  fail(ErrorKind::kInvalidInput, "Cannot use {} as {}: {}.", path, setting, take_reason());
}

Context make_context(const SSL_METHOD* method) {
  Context context(SSL_CTX_new(method), SSL_CTX_free);
  if (!context) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  // A ticket that arrived later would make an idle connection look closed.
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Context load_certificate(const TlsFiles& files) {
  Context context = make_context(TLS_server_method());
  // An encrypted key must fail, and not ask the terminal for its passphrase.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.cert_file.c_str()) != 1) {
    fail_file("tls.cert_file", files.cert_file);
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), files.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    fail_file("tls.key_file", files.key_file);
  }
  return context;
}

std::string stamp_of(const TlsFiles& files) {
  std::string stamp;
  for (const std::string* path : {&files.cert_file, &files.key_file}) {
    struct stat status{};
    ::stat(path->c_str(), &status);
    stamp += fmt::format("{} {} {}.{} ", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                         status.st_mtim.tv_nsec);
  }
  return stamp;
}

}  // namespace

TlsSession::TlsSession(SSL_CTX* context) : ssl_(SSL_new(context), SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (SSL_get_rbio(ssl_.get()) == nullptr || SSL_get_wbio(ssl_.get()) == nullptr) {
    throw std::bad_alloc();
  }
}

void TlsSession::feed(std::string_view received) {
  std::size_t taken = 0;
  BIO_write_ex(SSL_get_rbio(ssl_.get()), received.data(), received.size(), &taken);
  if (taken < received.size()) throw std::bad_alloc();
}

std::string TlsSession::take_output() {
  BIO* pending = SSL_get_wbio(ssl_.get());
  std::string output(BIO_ctrl_pending(pending), '\0');
  std::size_t count = 0;
  if (!output.empty()) BIO_read_ex(pending, output.data(), output.size(), &count);
  return output;
}

bool TlsSession::shake_hands() {
  ERR_clear_error();
  const int result = SSL_do_handshake(ssl_.get());
  if (result != 1 && SSL_get_error(ssl_.get(), result) != SSL_ERROR_WANT_READ) fail_broken();
  return result == 1;
}

std::optional<std::size_t> TlsSession::decrypt(char* buffer, std::size_t capacity) {
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_read_ex(ssl_.get(), buffer, capacity, &count);
  switch (SSL_get_error(ssl_.get(), result)) {
    case SSL_ERROR_NONE:
      return count;
    case SSL_ERROR_ZERO_RETURN:
      return 0;
    case SSL_ERROR_WANT_READ:
      return std::nullopt;
    default:
      fail_broken();
  }
}

bool TlsSession::has_input() const {
  return SSL_pending(ssl_.get()) > 0 || BIO_ctrl_pending(SSL_get_rbio(ssl_.get())) > 0;
}

void TlsSession::encrypt(std::string_view text) {
  std::size_t count = 0;
  if (SSL_write_ex(ssl_.get(), text.data(), text.size(), &count) != 1) fail_broken();
}

void TlsSession::close() {
  SSL_shutdown(ssl_.get());
  ERR_clear_error();
}

void TlsSession::fail_broken() const {
  const std::string reason = take_reason();
  const long verdict = SSL_get_verify_result(ssl_.get());
  fail(ErrorKind::kUnavailable, "TLS failed: {}.",
       verdict == X509_V_OK ? reason.c_str() : X509_verify_cert_error_string(verdict));
}

TlsServer::TlsServer(TlsFiles files)
    : files_(std::move(files)), stamp_(stamp_of(files_)), context_(load_certificate(files_)) {}

std::unique_ptr<TlsSession> TlsServer::start_session() {
  const std::scoped_lock lock(mutex_);
  if (const std::string stamp = stamp_of(files_); std::exchange(stamp_, stamp) != stamp) {
    try {
      context_ = load_certificate(files_);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): only one file may be new so far.
    }
  }
  std::unique_ptr<TlsSession> session(new TlsSession(context_.get()));
  SSL_set_accept_state(session->ssl_.get());
  return session;
}

TlsClient::TlsClient(const std::string& ca_file) : context_(make_context(TLS_client_method())) {
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER, nullptr);
  if (ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(context_.get());
  } else if (SSL_CTX_load_verify_file(context_.get(), ca_file.c_str()) != 1) {
    fail_file("tls.ca_file", ca_file);
  }
}

std::unique_ptr<TlsSession> TlsClient::start_session(const std::string& host) const {
  std::unique_ptr<TlsSession> session(new TlsSession(context_.get()));
  SSL_set_connect_state(session->ssl_.get());
  if (SSL_set1_host(session->ssl_.get(), host.c_str()) != 1) session->fail_broken();
  return session;
}

}  // namespace ogham
