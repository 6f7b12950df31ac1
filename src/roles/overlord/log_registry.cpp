#include "roles/overlord/log_registry.h"

#include <algorithm>
#include <utility>

#include "backends/log.h"
#include "backends/storage/keys.h"
#include "base/random_id.h"
#include "protocol/push_notices.h"
#include "protocol/task_notices.h"

namespace ogham {
namespace {

constexpr std::string_view kStreamPrefix = "push:";  // It is stored.

constexpr std::size_t kLogsPerDiskMax = 2000;  // Their names must fit in one notice.

// A host that has come back may be heard from before its notice is seen here.
constexpr Millis kNoticeLagMillis = 2 * kMillisPerSecond;

std::string stream_id(std::string_view datasource) {
  return std::string(kStreamPrefix) + path_part(datasource);
}

[[noreturn]] void fail_no_log(std::string_view datasource) {
  fail(ErrorKind::kNotFound, "The datasource {} has no push log. It gets one with the next push.",
       datasource);
}

}  // namespace

LogRegistry::LogRegistry(const Epoch& epoch, MetadataStore& metadata, Notices notices)
    : epoch_(epoch), store_(metadata), notices_(notices) {}

std::optional<LogPlace> LogRegistry::place_of(const StreamRecord& stream) const {
  if (!stream.id.starts_with(kStreamPrefix) || stream.owner == kNoOwner) return std::nullopt;
  const std::size_t slash = stream.owner.find('/');
  LogPlace place = {.datasource = stream.datasource,
                    .stream = stream.id,
                    .disk = stream.owner.substr(0, slash),
                    .log = stream.owner.substr(slash + 1)};
  const NoticeFolder<PushHostNotice> hosts = push_host_notices(notices_);
  const Coordination::Entries entries = hosts.coordination().list(hosts.path());
  if (const auto host = entries.find(place.disk); host != entries.end()) {
    place.address = decode_message<PushHostNotice>(*host->second).address;
  }
  return place;
}

LogPlace LogRegistry::locate(const LocateLog& request) {
  const std::string id = stream_id(request.datasource);
  std::optional<StreamRecord> stream = store_.find_stream(id);
  if (!stream || stream->owner == kNoOwner) {
    if (!request.creates) fail_no_log(request.datasource);
    const std::string owner = LogPlace{.disk = choose_disk(), .log = random_id()}.owner();
    if (stream) {
      stream->owner = owner;
      store_.rewrite_stream(epoch_, id, [&](StreamRecord& stored) { stored.owner = owner; });
    } else {
      stream = store_.add_stream(epoch_, id, request.datasource, owner);
    }
  }
  return place_of(*stream).value();
}

std::vector<LogPlace> LogRegistry::list() {
  std::vector<LogPlace> places;
  for (const StreamRecord& stream : store_.streams()) {
    if (std::optional<LogPlace> place = place_of(stream)) places.push_back(std::move(*place));
  }
  return places;
}

std::string LogRegistry::choose_disk() {
  std::map<std::string, std::size_t> logs;  // By disk.
  for (const PushHostNotice& host : push_host_notices(notices_).list()) {
    const auto is_disabled = [&](const WorkerNotice& worker) {
      return worker.address == host.address && !worker.enabled;
    };
    if (std::ranges::none_of(worker_notices(notices_).list(), is_disabled)) logs[host.disk] = 0;
  }
  if (logs.empty()) {
    fail(ErrorKind::kUnavailable, "No MiddleManager is running and enabled, to keep a push log.");
  }
  for (const StreamRecord& stream : store_.streams()) {
    const auto disk = logs.find(stream.owner.substr(0, stream.owner.find('/')));
    if (disk != logs.end()) ++disk->second;
  }
  const auto& [disk, count] =
      *std::ranges::min_element(logs, {}, [](const auto& entry) { return entry.second; });
  if (count < kLogsPerDiskMax) return disk;
  fail(ErrorKind::kResourceLimit,
       "Each MiddleManager has its limit of {} pushed datasources. Add one, or flush and abandon "
       "the logs that are no longer used.",
       kLogsPerDiskMax);
}

AbandonedLog LogRegistry::abandon(const AbandonLog& request) {
  std::optional<StreamRecord> stream = store_.find_stream(stream_id(request.datasource));
  const std::optional<LogPlace> place = stream ? place_of(*stream) : std::nullopt;
  if (!stream || !place || place->log != request.log) {
    fail(ErrorKind::kNotFound, "That log of {} has already been abandoned.", request.datasource);
  }
  const auto confirmed = confirmed_.find(stream->id);
  const bool was_just_heard =
      confirmed != confirmed_.end() && confirmed->second.millis() < kNoticeLagMillis;
  if (!request.given_up && (!place->address.empty() || was_just_heard)) {
    fail(ErrorKind::kUnavailable,
         "The MiddleManager that has the log of {} was running a moment ago. Try again.",
         request.datasource);
  }

  const AbandonedLog abandoned = {
      .place = *place,
      .first_lost_position = stream->positions[place->log],
      .lost_sequences = store_.unpublished_sequences(stream->id).size()};
  store_.rewrite_stream(epoch_, stream->id, [](StreamRecord& stored) {
    stored.owner = kNoOwner;
    stored.positions.clear();
  });
  log_warning("The push log {} of {} was abandoned at position {}, with {} sequences unpublished.",
              place->log, place->datasource, abandoned.first_lost_position,
              abandoned.lost_sequences);
  return abandoned;
}

}  // namespace ogham
