#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "net/http_exchange.h"

namespace ogham {

/// Whether `path` starts with the segments of `prefix`, such as "/druid/v2".
bool path_starts_with(const std::vector<std::string>& path, std::string_view prefix);

/// Whether `path` fits a pattern such as "/druid/indexer/v1/task/*/status". A last segment of **
/// stands for any number of segments, even none.
bool path_fits(const std::vector<std::string>& path, std::string_view pattern);

/// Every value that the request's query gives a parameter.
std::vector<std::string> query_values(const HttpExchange& exchange, std::string_view name);

/// A table of routes. Filled before the first request, and only read afterwards.
class Routes : public HttpHandler {
 public:
  /// `id` is the segment that matched the pattern's first star, if it has one.
  using Action = std::function<void(HttpExchange& exchange, const std::string& id)>;

  /// `pattern` is like "/druid/indexer/v1/task/*/status".
  void add(std::string method, std::string_view pattern, Action action);

  struct Listed {
    std::string_view method;
    const std::vector<std::string>& pattern;
  };
  std::vector<Listed> list() const;

  /// Throws kNotFound for an unknown path, and answers 405 for an unknown method.
  void handle(HttpExchange& exchange) override;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> pattern;
    Action action;
  };

  std::vector<Route> routes_;
};

}  // namespace ogham
