#include "roles/peon/push/push_host.h"

#include <algorithm>
#include <ranges>
#include <utility>
#include <vector>

#include "backends/log.h"
#include "protocol/push_notices.h"

namespace ogham {
namespace {

constexpr Millis kRoundMillis = 200;

}  // namespace

PushHost::PushHost(PushHostOptions options, Notices notices, OverlordCaller call_overlord,
                   RealtimeHost& realtime, WorkerPool& pool)
    : options_(std::move(options)),
      notices_(notices),
      resources_{.call_overlord = std::move(call_overlord),
                 .realtime = realtime,
                 .pool = pool,
                 .stopping = stopping_},
      disk_(options_.folder),
      presence_(notices.coordination(), options_.session_timeout),
      duty_("push host", [this] { run_round(); }) {
  announce();
  duty_.watch(notices_.leaders());
  try {
    if (options_.replays_first) run_round();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next round meets it, and says so.
  }
  duty_.start_in_background();
}

PushHost::~PushHost() {
  stop();
  duty_.stop();
  push_host_notices(notices_).remove(disk_.id());
}

std::shared_ptr<PushStream> PushHost::find(const std::string& datasource) {
  const std::scoped_lock lock(mutex_);
  retire_if_fenced(datasource);
  const auto found = streams_.find(datasource);
  return found == streams_.end() ? nullptr : found->second;
}

std::shared_ptr<PushStream> PushHost::adopt(const LogPlace& place) {
  if (place.disk != disk_.id()) return nullptr;
  const std::scoped_lock lock(mutex_);
  // If one of another log is here, it will find that it is fenced, or else `place` is out of date.
  const auto [stream, is_new] = streams_.try_emplace(
      place.datasource,
      std::make_shared<PushStream>(resources_, place, disk_.folder_of(place), presence_));
  if (is_new) {
    announce();
    duty_.wake();
  }
  return stream->second;
}

void PushHost::run_round() {
  if (!has_taken_stock_) take_stock();
  std::unique_lock lock(mutex_);
  const std::vector streams(std::from_range, streams_ | std::views::values);
  lock.unlock();

  std::exception_ptr failure;
  for (const std::shared_ptr<PushStream>& stream : streams) {
    duty_.wake_within(kRoundMillis);
    try {
      stopping_.check();
      stream->look_after();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCancelled) return;
      if (!failure && !stream->is_fenced()) failure = std::current_exception();
    }
    const std::scoped_lock retiring(mutex_);
    retire_if_fenced(stream->place().datasource);
  }
  if (failure) std::rethrow_exception(failure);
}

void PushHost::take_stock() {
  // A folder is made after its log is assigned, so these must be listed first.
  std::vector<std::string> strays = disk_.folders();
  const auto places = std::get<std::vector<LogPlace>>(
      call_about_stream(resources_.call_overlord, {.request = ListLogs()}));
  for (const LogPlace& place : places) {
    if (adopt(place)) std::erase(strays, disk_.folder_of(place));
  }
  for (const LogPlace& place : places) {
    if (std::erase(strays, disk_.folder_of(place)) == 0) continue;
    log_warning("{} belongs to the disk {}, but this one is {}. Restore the file {}/id.",
                disk_.folder_of(place), place.disk, disk_.id(), options_.folder);
  }
  const std::scoped_lock lock(mutex_);
  for (const std::string& folder : strays) set_aside(folder);
  has_taken_stock_ = true;
}

void PushHost::retire_if_fenced(const std::string& datasource) {
  const auto found = streams_.find(datasource);
  if (found == streams_.end() || !found->second->is_fenced()) return;
  set_aside(disk_.folder_of(found->second->place()));
  streams_.erase(found);
  announce();
}

void PushHost::set_aside(const std::string& folder) {
  try {
    if (const std::optional<std::string> kept = disk_.set_aside(folder)) {
      log_warning(
          "A push log has been abandoned, so its rows will be neither served nor published. They "
          "are kept in {0}, and `ogham log dump {0}` prints them.",
          *kept);
    }
  } catch (const Error& error) {
    log_warning("An abandoned push log stays where it is. {}", error.what());
  }
}

void PushHost::announce() {
  push_host_notices(notices_).put(disk_.id(),
                                  {.address = options_.address,
                                   .disk = disk_.id(),
                                   .datasources = {std::from_range, streams_ | std::views::keys}});
}

}  // namespace ogham
