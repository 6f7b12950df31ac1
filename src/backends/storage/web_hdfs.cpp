#include "backends/storage/web_hdfs.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include <boost/json/parse.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <fmt/format.h>

#include "backends/storage/transfers.h"
#include "base/error.h"
#include "net/addresses.h"

namespace ogham {
namespace {

namespace urls = boost::urls;
using urls::grammar::ci_is_equal;

constexpr int kRedirect = 307;

// Most of HDFS's passing troubles are a plain IOException, so it is the others that are listed.
constexpr std::array kLastingExceptions = std::to_array<std::string_view>(
    {"AccessControlException", "AuthorizationException", "SecurityException",
     "DSQuotaExceededException", "NSQuotaExceededException", "QuotaByStorageTypeExceededException",
     "FileAlreadyExistsException", "ParentNotDirectoryException", "InvalidPathException",
     "PathIsNotEmptyDirectoryException", "PathComponentTooLongException",
     "MaxDirectoryItemsExceededException", "IllegalArgumentException",
     "UnsupportedOperationException"});

bool matches(std::string_view pattern, std::string_view host) {
  if (!pattern.starts_with("*.")) return ci_is_equal(pattern, host);
  pattern.remove_prefix(1);
  return host.size() > pattern.size() &&
         ci_is_equal(pattern, host.substr(host.size() - pattern.size()));
}

HttpReply send(const std::string& server, HttpCall& call) {
  call.content_type = "application/octet-stream";
  call.connect_timeout = kStorageConnectTimeout;
  call.silence_timeout = kStorageSilenceTimeout;
  return HttpClient(server).send(call);
}

}  // namespace

RemoteException exception_in(const HttpReply& reply) {
  boost::system::error_code error;
  const boost::json::value body = boost::json::parse(reply.body, error);
  const auto text = [&](std::string_view pointer) -> std::string {
    const boost::json::value* found = body.find_pointer(pointer, error);
    return found != nullptr && found->is_string() ? found->get_string().c_str() : "";
  };
  const std::string message = text("/RemoteException/message");
  return {.name = text("/RemoteException/exception"),
          .message = message.substr(0, message.find('\n'))};
}

bool is_allowed_redirect(const HdfsOptions& options, std::string_view url) {
  if (!is_web_url(url)) return false;
  const urls::url_view target(url);
  const auto leads_to = [&](std::string_view pattern) {
    return matches(pattern, target.host_address());
  };
  bool is_known = std::ranges::any_of(options.data_nodes, leads_to);
  for (const std::string& name_node : options.name_nodes) {
    const urls::url_view source(name_node);
    if (source.scheme_id() == urls::scheme::https && target.scheme_id() != source.scheme_id()) {
      return false;
    }
    is_known = is_known || leads_to(source.host_address());
  }
  return is_known;
}

WebHdfs::WebHdfs(HdfsOptions options) : options_(std::move(options)) {
  if (options_.name_nodes.empty()) {
    fail(ErrorKind::kInvalidInput, "Deep storage in HDFS needs at least one NameNode.");
  }
  for (const std::string& name_node : options_.name_nodes) {
    if (is_web_url(name_node)) continue;
    fail(ErrorKind::kInvalidInput, "A NameNode's address is like http://nn1:9870, not \"{}\".",
         name_node);
  }
  if (!options_.path.starts_with('/')) {
    fail(ErrorKind::kInvalidInput, "A path in HDFS starts with a slash, unlike \"{}\".",
         options_.path);
  }
  while (options_.path.ends_with('/')) options_.path.pop_back();
}

std::string WebHdfs::path_of(const std::string& key) const {
  return fmt::format("{}/{}", options_.path, key);
}

std::string WebHdfs::ask(const std::string& method, const std::string& key,
                         std::string_view operation) {
  return ask_name_nodes({.method = method}, key, operation).body;
}

void WebHdfs::transfer(HttpCall call, const std::string& key, std::string_view operation,
                       std::string& failed_host) {
  // A NameNode takes minutes to find that a DataNode has died.
  const std::string avoided = std::exchange(failed_host, "");
  std::string query(operation);
  if (!avoided.empty()) query += "&excludedatanodes=" + escape_url_part(avoided);
  const HttpReply redirect = ask_name_nodes({.method = call.method}, key, query);
  if (redirect.status != kRedirect) {
    fail(ErrorKind::kIo, "HDFS named no DataNode for {}. Check that name_nodes lists NameNodes.",
         path_of(key));
  }
  const std::string_view location = redirect.header("Location");
  if (!is_allowed_redirect(options_, location)) {
    fail(ErrorKind::kIo,
         "HDFS redirects to {}, which is not allowed. If that is a DataNode, add its host to "
         "data_nodes.",
         location.substr(0, location.find("/webhdfs")));
  }
  const urls::url_view target(location);
  call.path = std::string_view(target.encoded_target());
  if (avoided.empty()) failed_host = target.host_address();
  check(send(std::string(target.encoded_origin()), call), key);
}

HttpReply WebHdfs::ask_name_nodes(HttpCall call, const std::string& key,
                                  std::string_view operation) {
  call.path = "/webhdfs/v1";
  for (const auto part : path_of(key) | std::views::split('/') | std::views::drop(1)) {
    call.path += '/' + escape_url_part(std::string_view(part));
  }
  call.path += fmt::format("?op={}&user.name={}", operation, escape_url_part(options_.user));

  // A standby does not always say that it is one, so any passing trouble leads to the next.
  std::string troubles;
  const std::size_t first = active_;
  for (std::size_t tried = 0; tried < options_.name_nodes.size(); ++tried) {
    const std::size_t index = (first + tried) % options_.name_nodes.size();
    try {
      HttpReply reply = send(options_.name_nodes[index], call);
      if (reply.status != kRedirect) check(reply, key);
      active_ = index;
      return reply;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) {
        active_ = index;
        throw;
      }
      troubles += fmt::format(" {}", error.what());
    }
  }
  fail(ErrorKind::kUnavailable, "No NameNode can serve the request.{}", troubles);
}

void WebHdfs::check(const HttpReply& reply, const std::string& key) const {
  if (reply.ok()) return;
  const RemoteException exception = exception_in(reply);
  if (exception.name == "FileNotFoundException") {
    fail(ErrorKind::kNotFound, "Deep storage has no file hdfs:{}.", path_of(key));
  }
  const bool is_lasting = exception.name.empty()
                              ? reply.status < 500
                              : std::ranges::contains(kLastingExceptions, exception.name);
  fail(is_lasting ? ErrorKind::kIo : ErrorKind::kUnavailable,
       "HDFS refused a request for {} with status {}. {} {}", path_of(key), reply.status,
       exception.name, exception.message);
}

}  // namespace ogham
