#include "ingest/sources/download.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ranges>
#include <utility>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "backends/storage/transfers.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "ingest/sources/address_guard.h"
#include "net/addresses.h"

namespace ogham {
namespace {

namespace urls = boost::urls;

using Receive = std::function<void(std::string_view piece)>;

constexpr std::array kRedirectStatuses = {301, 302, 303, 307, 308};
constexpr Millis kSilenceTimeout = 120 * kMillisPerSecond;
constexpr std::size_t kErrorBodyBytesMax = std::size_t{1} << 20;
constexpr std::size_t kListingBytesMax = std::size_t{128} << 20;

urls::url follow_redirect(const Download& download, const urls::url& from, const HttpReply& reply) {
  const auto location = urls::parse_uri_reference(reply.header("Location"));
  urls::url target;
  if (!location || location->empty() || !urls::resolve(from, *location, target) ||
      !is_web_url(target.buffer())) {
    fail(ErrorKind::kInvalidInput, "{} redirects to something other than http or https.",
         download.name);
  }
  return target;
}

void check_reply(const Download& download, const HttpReply& reply, std::uint64_t received) {
  if (reply.status != 200) {
    const bool may_pass = reply.status == 429 || reply.status >= 500;
    fail(may_pass ? ErrorKind::kUnavailable : ErrorKind::kInvalidInput,
         "Cannot fetch {}: the status is {}.{}", download.name, reply.status,
         download.explain ? " " + download.explain(reply) : "");
  }
  if (download.size_bytes && received != *download.size_bytes) {
    fail(ErrorKind::kUnavailable, "{} was listed with {} bytes, but {} came.", download.name,
         *download.size_bytes, received);
  }
  if (!download.size_bytes && !reply.has_marked_end) {
    fail(ErrorKind::kUnsupported,
         "{} comes with neither a length nor chunks, so a broken download would look whole. Save "
         "it as a file, and load that.",
         download.name);
  }
}

void fetch_once(const Download& download, const SourceContext& context, const Receive& receive) {
  std::vector<std::string> hosts = context.access.private_hosts;
  hosts.append_range(download.trusted_hosts);
  const AddressGuard guard(hosts);
  check_web_url(download.url);
  const urls::url first(download.url);
  urls::url url = first;
  std::uint64_t received = 0;
  for (std::uint32_t redirects = 0; redirects <= limits().redirects; ++redirects) {
    HttpCall call = {.path = std::string(url.encoded_target()),
                     .download =
                         [&](std::string_view piece) {
                           received += piece.size();
                           receive(piece);
                         },
                     .body_bytes_max = kErrorBodyBytesMax,
                     .silence_timeout = kSilenceTimeout,
                     .interrupted =
                         [&] {
                           context.cancellation.check();
                           return false;
                         }};
    const bool is_first_origin = url.encoded_origin() == first.encoded_origin();
    if (is_first_origin) {
      call.credentials = download.credentials;
      call.headers = download.headers;
    }
    if (!is_first_origin || !download.is_trusted) {
      call.check_address = std::bind_front(&AddressGuard::check, &guard, url.host_address());
    }
    const HttpReply reply = HttpClient(std::string(url.encoded_origin())).send(call);
    if (!download.follows_redirects || !std::ranges::contains(kRedirectStatuses, reply.status)) {
      check_reply(download, reply, received);
      return;
    }
    url = follow_redirect(download, url, reply);
  }
  fail(ErrorKind::kInvalidInput, "{} redirects more than {} times (limits.redirects).",
       download.name, limits().redirects);
}

File create_nameless_file(const std::string& folder) {
  std::string path = folder + "/download-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_io("create", path);
  ::unlink(path.c_str());
  return {descriptor, path};
}

/// The start of a download. It must not seem to end.
class PartialStream final : public ByteStream {
 public:
  PartialStream(File start, Error at_end) : start_(std::move(start)), at_end_(std::move(at_end)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    if (start_.read(buffer, capacity) < capacity) throw Error(at_end_);
    return capacity;
  }

 private:
  File start_;
  Error at_end_;
};

}  // namespace

void check_web_url(std::string_view url) {
  if (is_web_url(url)) return;
  fail(ErrorKind::kInvalidInput,
       "A URL must start with http:// or https://, have no user or password, and have its spaces "
       "and the like percent-encoded.");
}

std::unique_ptr<ByteStream> download_file(const Download& download, const SourceContext& context) {
  std::optional<File> file;
  std::optional<Error> stop;
  const auto attempt = [&] {
    file = create_nameless_file(context.scratch_folder);
    fetch_once(download, context, [&](std::string_view piece) {
      file->write(piece);
      if (file->size() <= context.download_bytes_max) return;
      stop.emplace(ErrorKind::kResourceLimit,
                   fmt::format("Only the first {} of {} are fetched for a sample.",
                               format_bytes(context.download_bytes_max), download.name));
      throw Error(*stop);
    });
  };
  try {
    with_retries(attempt);
  } catch (const Error&) {
    if (!stop) throw;
  }
  if (::lseek(file->descriptor(), 0, SEEK_SET) != 0) fail_io("read", file->path());
  if (stop) return std::make_unique<PartialStream>(*std::move(file), *std::move(stop));
  return stream_file(*std::move(file));
}

std::string download_text(const Download& download, const SourceContext& context) {
  std::string text;
  with_retries([&] {
    text.clear();
    fetch_once(download, context, [&](std::string_view piece) {
      if (text.append(piece).size() <= kListingBytesMax) return;
      fail(ErrorKind::kResourceLimit, "The listing of {} is longer than {}.", download.name,
           format_bytes(kListingBytesMax));
    });
  });
  return text;
}

std::string escape_url_path(std::string_view path) {
  const auto escape = [](auto part) { return escape_url_part(std::string_view(part)); };
  return fmt::to_string(
      fmt::join(path | std::views::split('/') | std::views::transform(escape), "/"));
}

}  // namespace ogham
