#include "net/routes.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <boost/url/parse.hpp>
#include <fmt/ranges.h>

#include "base/error.h"
#include "net/error_reply.h"

namespace ogham {
namespace {

constexpr std::string_view kAnySegment = "*";

auto segments_of(std::string_view path) {
  return path.substr(1) | std::views::split('/') |
         std::views::transform([](auto segment) { return std::string_view(segment); });
}

}  // namespace

bool path_starts_with(const std::vector<std::string>& path, std::string_view prefix) {
  return std::ranges::starts_with(path, segments_of(prefix));
}

bool path_fits(const std::vector<std::string>& path, std::string_view pattern) {
  auto given = path.begin();
  for (const std::string_view wanted : segments_of(pattern)) {
    if (wanted == "**") return true;
    if (given == path.end() || (wanted != kAnySegment && wanted != *given)) return false;
    ++given;
  }
  return given == path.end();
}

std::vector<std::string> query_values(const HttpExchange& exchange, std::string_view name) {
  const boost::urls::url_view target = boost::urls::parse_origin_form(exchange.target()).value();
  std::vector<std::string> values;
  for (boost::urls::param parameter : target.params()) {
    if (parameter.key == name) values.push_back(std::move(parameter.value));
  }
  return values;
}

void Routes::add(std::string method, std::string_view pattern, Action action) {
  Route route = {.method = std::move(method), .action = std::move(action)};
  for (const std::string_view segment : segments_of(pattern)) route.pattern.emplace_back(segment);
  routes_.push_back(std::move(route));
}

std::vector<Routes::Listed> Routes::list() const {
  std::vector<Listed> listed;
  listed.reserve(routes_.size());
  for (const Route& route : routes_) listed.emplace_back(route.method, route.pattern);
  return listed;
}

void Routes::handle(HttpExchange& exchange) {
  const auto fits = [](const std::string& wanted, const std::string& given) {
    return wanted == kAnySegment || wanted == given;
  };
  const std::vector<std::string>& path = exchange.path();
  std::vector<std::string_view> other_methods;
  for (const Route& route : routes_) {
    if (!std::ranges::equal(route.pattern, path, fits)) continue;
    if (route.method == exchange.method()) {
      const auto star = std::ranges::find(route.pattern, kAnySegment) - route.pattern.begin();
      route.action(exchange, star < std::ssize(path) ? path[star] : "");
      return;
    }
    other_methods.push_back(route.method);
  }
  if (other_methods.empty()) {
    fail(ErrorKind::kNotFound, "Ogham has no route /{}.", fmt::format("{}", fmt::join(path, "/")));
  }
  const std::string allowed = fmt::format("{}", fmt::join(other_methods, ", "));
  exchange.add_header("Allow", allowed);
  exchange.reply(405, kJsonMedia,
                 error_json({ErrorKind::kInvalidInput, "This route takes only " + allowed + "."}));
}

}  // namespace ogham
