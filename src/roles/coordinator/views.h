#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "net/routes.h"
#include "roles/coordinator/coordinator.h"

// What the routes that only look at the cluster share.

namespace ogham {

struct ViewRequest {
  const HttpExchange& exchange;
  const std::string& id;  // The first star of the route's pattern.
  const ClusterSnapshot& cluster;

  bool asks_for(std::string_view parameter) const {
    return exchange.query_parameter(parameter).has_value();
  }
};

class Views {
 public:
  /// Null stands for 204 No Content.
  using View = std::function<boost::json::value(const ViewRequest& request)>;

  Views(Routes& routes, Coordinator& coordinator) : routes_(routes), coordinator_(coordinator) {}

  /// `pattern` follows /druid/coordinator/v1.
  void add(std::string_view pattern, View view) const;

 private:
  Routes& routes_;
  Coordinator& coordinator_;
};

void add_datasource_views(const Views& views);
void add_loading_views(const Views& views);
void add_server_views(const Views& views);

/// Druid's description of a segment.
boost::json::object segment_json(const SegmentRecord& segment);
/// The same, or just the id if the segment is not used.
boost::json::object segment_json(const SegmentId& id, const ClusterSnapshot& cluster);

/// 0 if the segment is not used.
std::uint64_t size_of(const SegmentId& id, const ClusterSnapshot& cluster);

}  // namespace ogham
