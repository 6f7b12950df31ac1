#include "roles/coordinator/metrics.h"

namespace ogham {
namespace {

void write_datasource(std::span<const SegmentState> segments, const ClusterState& state,
                      MetricsPage& page) {
  std::uint64_t bytes = 0;
  std::uint64_t rows = 0;
  std::uint64_t unavailable = 0;
  for (const SegmentState& segment : segments) {
    bytes += segment.size_bytes;
    rows += segment.record->rows;
    if (segment.wants_copies && !is_served(segment, state)) ++unavailable;
  }
  const Labels labels = {{"datasource", segments.front().record->id.datasource}};
  page.gauge({"ogham_segments", "Used segments."}, segments.size(), labels);
  page.gauge({"ogham_segment_bytes", "The size of their files."}, bytes, labels);
  page.gauge({"ogham_segment_rows", "The rows in their files."}, rows, labels);
  page.gauge(
      {"ogham_segments_unavailable", "Those that should be on a Historical and are on none."},
      unavailable, labels);
}

void write_historical(const ServerState& server, MetricsPage& page) {
  const Labels labels = {{"server", server.notice.address}, {"tier", server.notice.tier}};
  page.gauge({"ogham_historical_up", "0 for a Historical that is lost."}, server.is_live(), labels);
  page.gauge({"ogham_historical_used_bytes", "The size of its segments."}, server.notice.used_bytes,
             labels);
  page.gauge({"ogham_historical_max_bytes", "historical.max_size."}, server.notice.capacity_bytes,
             labels);
}

}  // namespace

void write_metrics(Coordinator& coordinator, MetricsPage& page) {
  coordinator.inspect([&](const ClusterSnapshot& cluster) {
    const ClusterSurvey surveyed = survey(cluster);
    for (const auto segments : surveyed.datasources())
      write_datasource(segments, cluster.state, page);
    for (const ServerState& server : cluster.state.servers()) {
      if (server.presence != ServerState::Presence::kGone) write_historical(server, page);
    }
  });
}

}  // namespace ogham
