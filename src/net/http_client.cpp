#include "net/http_client.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <new>
#include <utility>

#include <curl/curl.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "net/addresses.h"
#include "net/authorities.h"

namespace ogham {
namespace {

constexpr long kBufferBytes = 512L * 1024;

/// One call in progress. Exceptions must not unwind through libcurl, so they wait here.
struct Transfer {
  CURL* handle;
  const HttpCall& call;
  HttpReply reply;
  std::exception_ptr failure;
  std::exception_ptr refusal;  // Of an address. The host may have another.

  template <typename Result, typename Body>
  Result guard(Result abort, const Body& body) {
    try {
      return body();
    } catch (...) {
      failure = std::current_exception();
      return abort;
    }
  }

  void read_head() {
    if (reply.status != 0) return;
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    reply.status = static_cast<int>(status);
    curl_header* header = nullptr;
    while ((header = curl_easy_nextheader(handle, CURLH_HEADER, -1, header)) != nullptr) {
      reply.headers.push_back({.name = header->name, .value = header->value});
    }
    long version = 0;
    curl_easy_getinfo(handle, CURLINFO_HTTP_VERSION, &version);
    curl_off_t length = -1;
    curl_easy_getinfo(handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    reply.has_marked_end = version >= CURL_HTTP_VERSION_2_0 || length >= 0 ||
                           ascii_lower(reply.header("Transfer-Encoding")).ends_with("chunked");
    if (call.before_download && reply.ok()) call.before_download(reply);
  }
};

std::size_t on_download(char* data, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  return transfer->guard(std::size_t{CURL_WRITEFUNC_ERROR}, [&] {
    transfer->read_head();
    if (transfer->call.download && transfer->reply.ok()) {
      transfer->call.download({data, size});
    } else if (transfer->reply.body.append(data, size).size() > transfer->call.body_bytes_max) {
      fail(ErrorKind::kResourceLimit, "A reply with the status {} is longer than {} bytes.",
           transfer->reply.status, transfer->call.body_bytes_max);
    }
    return size;
  });
}

curl_socket_t on_dial(Transfer* transfer, curlsocktype /*purpose*/, curl_sockaddr* target) {
  SocketAddress address{};
  std::memcpy(&address, &target->addr, std::min<std::size_t>(target->addrlen, sizeof address));
  try {
    transfer->call.check_address(address);
  } catch (...) {
    transfer->refusal = std::current_exception();
    return CURL_SOCKET_BAD;
  }
  return ::socket(target->family, target->socktype | SOCK_CLOEXEC, target->protocol);
}

std::size_t on_upload(char* buffer, std::size_t /*one*/, std::size_t size, Transfer* transfer) {
  return transfer->guard(std::size_t{CURL_READFUNC_ABORT},
                         [&] { return transfer->call.upload(buffer, size); });
}

int on_progress(Transfer* transfer, curl_off_t /*unused*/, curl_off_t /*unused*/,
                curl_off_t /*unused*/, curl_off_t /*unused*/) {
  return transfer->guard(1, [&] {
    if (transfer->call.interrupted()) fail(ErrorKind::kCancelled, "Interrupted.");
    return 0;
  });
}

void set_body(Transfer& transfer) {
  CURL* handle = transfer.handle;
  const HttpCall& call = transfer.call;
  if (call.upload) {
    curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(handle, CURLOPT_READFUNCTION, on_upload);
    curl_easy_setopt(handle, CURLOPT_READDATA, &transfer);
    curl_easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE,
                     call.upload_size ? static_cast<curl_off_t>(*call.upload_size) : -1);
  } else if (!call.body.empty() || call.method == "POST") {
    curl_easy_setopt(handle, CURLOPT_POSTFIELDS, call.body.data());
    curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(call.body.size()));
  }
}

void set_callbacks(Transfer& transfer) {
  curl_easy_setopt(transfer.handle, CURLOPT_WRITEFUNCTION, on_download);
  curl_easy_setopt(transfer.handle, CURLOPT_WRITEDATA, &transfer);
  if (transfer.call.check_address) {
    curl_easy_setopt(transfer.handle, CURLOPT_NOPROXY, "*");
    curl_easy_setopt(transfer.handle, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(transfer.handle, CURLOPT_OPENSOCKETFUNCTION, on_dial);
    curl_easy_setopt(transfer.handle, CURLOPT_OPENSOCKETDATA, &transfer);
  }
  if (transfer.call.interrupted) {
    curl_easy_setopt(transfer.handle, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(transfer.handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(transfer.handle, CURLOPT_XFERINFODATA, &transfer);
  }
}

void set_credentials(CURL* handle, const HttpCredentials& credentials) {
  if (credentials.user.empty()) return;
  curl_easy_setopt(handle, CURLOPT_USERNAME, credentials.user.c_str());
  curl_easy_setopt(handle, CURLOPT_PASSWORD, credentials.password.c_str());
  if (credentials.s3_region.empty()) return;
  curl_easy_setopt(handle, CURLOPT_AWS_SIGV4,
                   fmt::format("aws:amz:{}:s3", credentials.s3_region).c_str());
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList list_headers(const HttpCall& call, const std::string& authorization) {
  HeaderList list(curl_slist_append(nullptr, ("Content-Type: " + call.content_type).c_str()),
                  curl_slist_free_all);
  if (!list) throw std::bad_alloc();
  for (const auto& [name, value] : call.headers) {
    curl_slist_append(list.get(), fmt::format("{}: {}", name, value).c_str());
  }
  if (!authorization.empty()) {
    curl_slist_append(list.get(), ("Authorization: " + authorization).c_str());
  }
  return list;
}

}  // namespace

std::string_view HttpReply::header(std::string_view name) const {
  for (const HttpHeader& one : headers) {
    if (one.name.size() != name.size()) continue;
    if (curl_strnequal(one.name.data(), name.data(), name.size()) != 0) return one.value;
  }
  return {};
}

struct HttpClient::Connection {
  std::array<char, CURL_ERROR_SIZE> error{};  // Outlives the handle, which writes to it.
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{curl_easy_init(), curl_easy_cleanup};
};

HttpClient::HttpClient(std::string base_url, std::string_view advice, ServerAccess access)
    : base_url_(std::move(base_url)),
      advice_(advice.empty() ? "" : fmt::format(" {}", advice)),
      access_(std::move(access)),
      connection_(std::make_unique<Connection>()) {
  if (!connection_->handle) throw std::bad_alloc();
  while (base_url_.ends_with('/')) base_url_.pop_back();
}

HttpClient::~HttpClient() = default;

HttpReply HttpClient::send(const HttpCall& call) {
  CURL* handle = connection_->handle.get();
  const HeaderList headers = list_headers(call, access_.authorization);
  Transfer transfer{.handle = handle, .call = call};

  curl_easy_reset(handle);  // Keeps the connection.
  if (const char* file = system_authorities()) curl_easy_setopt(handle, CURLOPT_CAINFO, file);
  curl_easy_setopt(handle, CURLOPT_URL, (base_url_ + call.path).c_str());
  curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, call.method.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(handle, CURLOPT_NOPROXY, call.ignores_proxy ? "*" : "localhost,127.0.0.0/8,::1");
  curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT,
                   call.method != "GET" && !call.repeatable ? 1L : 0L);
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  // libcurl signs no path that it must leave as it is.
  curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, call.credentials.s3_region.empty() ? 1L : 0L);
  curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, call.connect_timeout);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                   (call.silence_timeout + kMillisPerSecond - 1) / kMillisPerSecond);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, kBufferBytes);
  if (!access_.ca_file.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, access_.ca_file.c_str());
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
  set_credentials(handle, call.credentials);
  set_body(transfer);
  set_callbacks(transfer);
  curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, connection_->error.data());

  const CURLcode code = curl_easy_perform(handle);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_COULDNT_CONNECT && transfer.refusal) std::rethrow_exception(transfer.refusal);
  // For a certificate, only the longer text says what is wrong with it.
  const char* cause =
      code == CURLE_PEER_FAILED_VERIFICATION ? connection_->error.data() : curl_easy_strerror(code);
  long bytes_sent = 0;
  curl_easy_getinfo(handle, CURLINFO_REQUEST_SIZE, &bytes_sent);
  if (code != CURLE_OK && bytes_sent == 0) {
    throw NotConnected(ErrorKind::kUnavailable,
                       fmt::format("No server answers at {}: {}.{}", base_url_, cause, advice_));
  }
  if (code != CURLE_OK) {
    fail(ErrorKind::kUnavailable, "The request to {} failed: {}.", base_url_, cause);
  }
  transfer.read_head();
  return std::move(transfer.reply);
}

std::string escape_url_part(std::string_view text) {
  if (text.empty()) return {};  // libcurl takes a length of 0 to mean strlen.
  const std::unique_ptr<char, decltype(&curl_free)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

}  // namespace ogham
