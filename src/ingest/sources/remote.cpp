#include "ingest/sources/remote.h"

#include <algorithm>

#include <fmt/format.h>

#include "ingest/sources/download.h"

namespace ogham {

HttpSource HttpSource::parse(const JsonField& given) {
  given.refuse({"requestHeaders"});
  HttpSource source = {.urls = given["uris"].texts(),
                       .user = given["httpAuthenticationUsername"].text_or(""),
                       .password = SpecSecret(given["httpAuthenticationPassword"])};
  if (source.urls.empty()) given["uris"].invalid("must list at least one URL");
  for (const JsonField& url : given["uris"].items()) url.parsed(check_web_url);
  return source;
}

std::vector<InputItem> HttpSource::list(const SourceContext& /*context*/) const {
  std::vector<InputItem> items;
  items.reserve(urls.size());
  // A query may hold a signature.
  for (const std::string& url : urls) {
    items.push_back({.name = url.substr(0, url.find('?')), .location = url});
  }
  return items;
}

std::unique_ptr<ByteStream> HttpSource::open(const InputItem& item,
                                             const SourceContext& context) const {
  return download_file({.url = item.location,
                        .name = item.name,
                        .credentials = {.user = user, .password = password.reveal(context.access)}},
                       context);
}

bool lies_within(std::string_view path, const std::vector<std::string>& folders) {
  const std::string whole = fmt::format("{}/", path);
  if (whole.contains("/../")) return false;
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return !folder.empty() && whole.starts_with(folder.ends_with('/') ? folder : folder + '/');
  });
}

}  // namespace ogham
