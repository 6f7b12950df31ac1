#include <algorithm>
#include <map>

#include <boost/json/value_from.hpp>

#include "base/time_text.h"
#include "roles/coordinator/views.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr Millis kDefaultLookBack = 14 * kMillisPerDay;

class LoadStatus {
 public:
  explicit LoadStatus(const ViewRequest& request) : request_(request) {
    for (const ServerState& server : request.cluster.state.servers()) {
      if (can_load(server)) ++servers_[server.notice.tier];
    }
  }

  void add(const SegmentState& segment) {
    const std::string& datasource = segment.record->id.datasource;
    Count& count = counts_[datasource];
    if (!segment.wants_copies) return;
    ++count.wanted;
    const bool visible = segment.record->due && !segment.record->cold;
    if (!visible || !is_served(segment, request_.cluster.state)) ++count.unavailable;

    const bool broadcast = segment.rule->action == Rule::Action::kBroadcast;
    for (auto [tier, wanted] : broadcast ? servers_ : segment.rule->replicas) {
      if (within_means_) wanted = std::min(wanted, servers_in(tier));
      missing_[tier][datasource] += wanted - std::min(wanted, served_in(tier, segment));
    }
  }

  bool empty() const { return counts_.empty(); }

  json::value to_json() const {
    if (request_.asks_for("full")) return json::value_from(missing_);
    json::object status;
    for (const auto& [datasource, count] : counts_) {
      if (request_.asks_for("simple")) {
        status[datasource] = count.unavailable;
      } else {
        status[datasource] = count.percent_available();
      }
    }
    return status;
  }

 private:
  struct Count {
    std::uint64_t wanted = 0;
    std::uint64_t unavailable = 0;

    double percent_available() const {
      if (wanted == 0) return 100;
      return 100.0 * static_cast<double>(wanted - unavailable) / static_cast<double>(wanted);
    }
  };

  bool can_load(const ServerState& server) const {
    return server.is_live() &&
           !request_.cluster.config.decommissioning.contains(server.notice.address);
  }

  std::uint32_t servers_in(const std::string& tier) const {
    const auto found = servers_.find(tier);
    return found == servers_.end() ? 0 : found->second;
  }

  std::uint32_t served_in(const std::string& tier, const SegmentState& segment) const {
    return std::ranges::count_if(segment.copies, [&](const Copy& copy) {
      const ServerState& server = request_.cluster.state.servers()[copy.server];
      return copy.state == Copy::State::kServed && can_load(server) && server.notice.tier == tier;
    });
  }

  const ViewRequest& request_;
  bool within_means_ = request_.asks_for("computeUsingClusterView");
  std::map<std::string, std::uint32_t> servers_;                         // By tier.
  std::map<std::string, Count> counts_;                                  // By datasource.
  std::map<std::string, std::map<std::string, std::uint64_t>> missing_;  // By tier and datasource.
};

json::value cluster_load_status(const ViewRequest& request) {
  LoadStatus status(request);
  for (const SegmentState& segment : survey(request.cluster).segments) status.add(segment);
  return status.to_json();
}

json::value datasource_load_status(const ViewRequest& request) {
  if (!request.asks_for("forceMetadataRefresh")) {
    fail(ErrorKind::kInvalidInput, "The parameter forceMetadataRefresh is required.");
  }
  const Millis now = request.cluster.now;
  const std::optional<std::string> given = request.exchange.query_parameter("interval");
  const Interval interval =
      given ? parse_url_interval(*given) : Interval{.start = now - kDefaultLookBack, .end = now};
  LoadStatus status(request);
  for (const SegmentState& segment : survey(request.cluster, request.id).segments) {
    if (segment.record->id.interval.overlaps(interval)) status.add(segment);
  }
  return status.empty() ? json::value() : status.to_json();
}

json::object queue_json(const ServerState& server, const ViewRequest& request) {
  json::object queue;
  for (const bool loads : {true, false}) {
    const std::string name = loads ? "segmentsToLoad" : "segmentsToDrop";
    json::array segments;
    std::uint64_t bytes = 0;
    for (const auto& [id, order] : server.queue) {
      if (order.order.file.has_value() != loads) continue;
      bytes += size_of(id, request.cluster);
      if (request.asks_for("full")) {
        segments.push_back(segment_json(id, request.cluster));
      } else {
        segments.emplace_back(id.to_string());
      }
    }
    if (request.asks_for("simple")) {
      queue[name] = segments.size();
      queue[name + "Size"] = bytes;
    } else {
      queue[name] = std::move(segments);
    }
  }
  return queue;
}

json::value load_queues(const ViewRequest& request) {
  json::object queues;
  for (const ServerState& server : request.cluster.state.servers()) {
    if (server.is_live()) queues[server.notice.address] = queue_json(server, request);
  }
  return queues;
}

}  // namespace

void add_loading_views(const Views& views) {
  views.add("/loadstatus", cluster_load_status);
  views.add("/datasources/*/loadstatus", datasource_load_status);
  views.add("/loadqueue", load_queues);
}

}  // namespace ogham
