#include <set>
#include <sstream>
#include <utility>

#include <boost/property_tree/xml_parser.hpp>
#include <boost/url/pct_string_view.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "formats/excerpt.h"
#include "ingest/sources/download.h"
#include "ingest/sources/glob.h"
#include "ingest/sources/remote.h"

// Requests go through the same guarded client as those of other sources, and libcurl signs them.

namespace ogham {
namespace {

using Xml = boost::property_tree::ptree;
using Path = S3Source::Path;

constexpr std::string_view kScheme = "s3://";

/// Both become part of a host's name.
void check_label(const std::string& text, std::string_view extra_characters) {
  const std::string usable =
      fmt::format("abcdefghijklmnopqrstuvwxyz0123456789-{}", extra_characters);
  if (!text.empty() && text.find_first_not_of(usable) == std::string::npos &&
      !text.starts_with('.')) {
    return;
  }
  fail(ErrorKind::kInvalidInput, "\"{}\" is not the name of a bucket or a region.", excerpt(text));
}

Path checked_path(std::string bucket, std::string key) {
  check_label(bucket, "._");
  return {.bucket = std::move(bucket), .key = std::move(key)};
}

Path split_path(std::string_view path) {
  const std::size_t slash = path.find('/');
  return checked_path(std::string(path.substr(0, slash)),
                      std::string(slash == std::string_view::npos ? "" : path.substr(slash + 1)));
}

Path parse_uri(const std::string& uri) {
  const auto encoded = boost::urls::make_pct_string_view(uri);
  if (!encoded || !uri.starts_with(kScheme)) {
    fail(ErrorKind::kInvalidInput, "\"{}\" is not like s3://bucket/path.", excerpt(uri));
  }
  return split_path(encoded->decode().substr(kScheme.size()));
}

std::string uri_of(const Path& path) {
  return fmt::format("{}{}/{}", kScheme, path.bucket, path.key);
}

void parse_endpoint(const JsonField& given, S3Source& source) {
  const JsonField config = given["endpointConfig"];
  if (const JsonField region = config["signingRegion"]; !region.is_null()) {
    region.parsed([](const std::string& text) { check_label(text, ""); });
    source.region = region.text();
  }
  if (config["url"].is_null()) return;
  const std::string protocol = given["clientConfig"]["protocol"].text_or("https");
  source.endpoint = config["url"].parsed([&](const std::string& text) {
    std::string url = text.contains("://") ? text : fmt::format("{}://{}", protocol, text);
    check_web_url(url);
    return url;
  });
}

/// Empty if the text is not XML.
Xml parse_xml(const std::string& text) {
  constexpr std::ptrdiff_t kDepthMax = 100;
  std::ptrdiff_t depth = 0;  // The parser recurses.
  for (std::size_t at = text.find('<'); at != std::string::npos; at = text.find('<', at + 1)) {
    const std::size_t end = text.find_first_of("<>", at + 1);
    const bool is_empty = end != std::string::npos && text.compare(end - 1, 2, "/>") == 0;
    depth += text[at + 1] == '/' ? -1 : (is_empty ? 0 : 1);
    if (depth > kDepthMax || depth < 0 || text[at + 1] == '!') return {};
  }
  Xml tree;
  try {
    std::istringstream stream(text);
    read_xml(stream, tree);
  } catch (const boost::property_tree::ptree_error&) {
    tree.clear();
  }
  return tree;
}

/// The server's own credentials go only to its own endpoint, and only for what it has listed.
S3Credentials credentials_for(const S3Source& source, const Path& path, const FileAccess& access) {
  if (source.access_key_id.is_given()) {
    return {.access_key_id = source.access_key_id.reveal(access),
            .secret_access_key = source.secret_access_key.reveal(access),
            .session_token = source.session_token.reveal(access)};
  }
  if (!source.endpoint.empty() || !lies_within(uri_of(path), access.s3_prefixes)) return {};
  return find_s3_credentials(access.s3);
}

/// `target` follows the bucket in the URL.
Download request_for(const S3Source& source, const Path& path, std::string_view target,
                     const FileAccess& access) {
  const std::string region = source.region.empty() ? access.s3.region : source.region;
  std::string endpoint = source.endpoint.empty() ? access.s3.endpoint : source.endpoint;
  while (endpoint.ends_with('/')) endpoint.pop_back();
  std::string bucket = fmt::format("{}/{}", endpoint, path.bucket);
  if (endpoint.empty()) {
    // Amazon's certificates do not cover a name with more points.
    bucket = path.bucket.find_first_of("._") == std::string::npos
                 ? fmt::format("https://{}.s3.{}.amazonaws.com", path.bucket, region)
                 : fmt::format("https://s3.{}.amazonaws.com/{}", region, path.bucket);
  }
  const S3Credentials keys = credentials_for(source, path, access);
  Download download = {.url = fmt::format("{}/{}", bucket, target),
                       .name = uri_of(path),
                       .credentials = {.user = keys.access_key_id,
                                       .password = keys.secret_access_key,
                                       .s3_region = region},
                       .follows_redirects = false,
                       .is_trusted = source.endpoint.empty()};
  if (!keys.session_token.empty()) {
    download.headers.push_back({.name = "x-amz-security-token", .value = keys.session_token});
  }
  // The rest of the body can repeat the request's keys.
  download.explain = [is_signed = !keys.access_key_id.empty()](const HttpReply& reply) {
    std::string_view advice;
    if (reply.status == 301) advice = " Give the bucket's endpointConfig.signingRegion.";
    if (reply.status == 403 && !is_signed) {
      advice = " No credentials were sent: give them in properties, or add to server.allow_s3.";
    }
    return fmt::format("S3 says {}.{}", excerpt(parse_xml(reply.body).get("Error.Code", "no more")),
                       advice);
  };
  return download;
}

[[noreturn]] void fail_listing(const Path& prefix) {
  fail(ErrorKind::kInvalidInput, "The listing of {} is not one of S3's.", uri_of(prefix));
}

/// Calls `add` for every object that is not empty.
void list_prefix(const S3Source& source, const Path& prefix, const SourceContext& context,
                 const std::function<void(const Path&, std::uint64_t size_bytes)>& add) {
  // Without its slash, the name of an allowed folder would also list that folder's neighbours.
  const Path folder = {prefix.bucket, prefix.key.substr(0, prefix.key.rfind('/') + 1)};
  for (std::string token;;) {
    const std::string query = fmt::format(
        "?{}list-type=2&prefix={}",
        token.empty() ? "" : fmt::format("continuation-token={}&", escape_url_part(token)),
        escape_url_part(prefix.key));
    const Xml reply =
        parse_xml(download_text(request_for(source, folder, query, context.access), context));
    const std::string truncated = reply.get("ListBucketResult.IsTruncated", "");
    const std::string next = reply.get("ListBucketResult.NextContinuationToken", "");
    if (truncated != "false" && (truncated != "true" || next.empty() || next == token)) {
      fail_listing(prefix);
    }
    for (const auto& [tag, object] : reply.get_child("ListBucketResult")) {
      if (tag != "Contents") continue;
      const std::int64_t size = parse_long(object.get("Size", "")).value_or(-1);
      if (size < 0) fail_listing(prefix);
      if (size > 0) add({prefix.bucket, object.get("Key", "")}, size);
    }
    if (truncated == "false") return;
    token = next;
  }
}

}  // namespace

S3Source S3Source::parse(const JsonField& given) {
  given.refuse({"proxyConfig"});
  const JsonField keys = given["properties"];
  keys.refuse({"assumeRoleArn", "assumeRoleExternalId"});
  const JsonField glob = given["objectGlob"];
  S3Source source = {.matches = glob.is_null() ? compile_glob("**") : glob.parsed(compile_glob),
                     .access_key_id = SpecSecret(keys["accessKeyId"]),
                     .secret_access_key = SpecSecret(keys["secretAccessKey"]),
                     .session_token = SpecSecret(keys["sessionToken"])};
  if (source.access_key_id.is_given() != source.secret_access_key.is_given()) {
    keys.invalid("needs both accessKeyId and secretAccessKey");
  }
  parse_endpoint(given, source);
  for (const JsonField& uri : given["uris"].items())
    source.objects.push_back(uri.parsed(parse_uri));
  for (const JsonField& object : given["objects"].items()) {
    std::string key = object["path"].text();
    if (key.starts_with('/')) key.erase(0, 1);
    source.objects.push_back(object["bucket"].parsed(
        [&](const std::string& bucket) { return checked_path(bucket, key); }));
  }
  for (const JsonField& uri : given["prefixes"].items()) {
    source.prefixes.push_back(uri.parsed(parse_uri));
  }
  if (source.objects.empty() == source.prefixes.empty()) {
    given.invalid("needs just one of uris, prefixes and objects");
  }
  return source;
}

std::vector<InputItem> S3Source::list(const SourceContext& context) const {
  std::vector<InputItem> items;
  std::set<std::string> seen;  // Prefixes may overlap.
  const auto add = [&](const Path& path, std::uint64_t size_bytes) {
    const std::string uri = uri_of(path);
    if (!matches(path.key) || !seen.insert(uri).second) return;
    items.push_back(
        {.name = uri, .location = uri.substr(kScheme.size()), .size_bytes = size_bytes});
  };
  for (const Path& object : objects) add(object, 0);
  for (const Path& prefix : prefixes) list_prefix(*this, prefix, context, add);
  if (items.empty()) fail(ErrorKind::kInvalidInput, "No object in S3 matches the inputSource.");
  return items;
}

std::unique_ptr<ByteStream> S3Source::open(const InputItem& item,
                                           const SourceContext& context) const {
  const Path path = split_path(item.location);
  const std::string steps = fmt::format("/{}/", path.key);
  if (steps.contains("/./") || steps.contains("/../")) {
    fail(ErrorKind::kUnsupported, "{} cannot be fetched, as its key has . or .. in it.", item.name);
  }
  if (path.key.empty()) fail(ErrorKind::kInvalidInput, "{} is a bucket: use prefixes.", item.name);
  Download download = request_for(*this, path, escape_url_path(path.key), context.access);
  if (item.size_bytes > 0) download.size_bytes = item.size_bytes;
  return download_file(download, context);
}

}  // namespace ogham
