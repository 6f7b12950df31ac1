#include "roles/broker/scatter.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "roles/broker/cache_key.h"

namespace ogham {
namespace {

// How long a fragment waits in all for segments that nobody will answer for.
constexpr Millis kPatienceMillis = 5 * kMillisPerSecond;
constexpr Millis kPartialPatienceMillis = 500;
constexpr Millis kPauseMillisMax = 640;
constexpr Millis kCancellationCheckMillis = 20;

/// Whether the fault lies with one server, rather than with the query. A server that is shutting
/// down cancels its work.
bool is_servers_fault(ErrorKind kind) {
  return kind == ErrorKind::kUnavailable || kind == ErrorKind::kCorrupt || kind == ErrorKind::kIo ||
         kind == ErrorKind::kCancelled || kind == ErrorKind::kCapacity;
}

void end_stream(ServerCall& call) {
  call.stream.reset();
  call.server.add_load(-std::ssize(call.slices));
}

}  // namespace

OutdatedView::OutdatedView(const SegmentId& id)
    : Error(ErrorKind::kUnavailable,
            "Segment " + id.to_string() + " changed while the query ran. Run it again.") {}

ServerCall::ServerCall(DataServer& callee, std::vector<std::uint32_t> places)
    : server(callee), slices(std::move(places)) {}

ServerCall::~ServerCall() {
  if (stream) end_stream(*this);
}

Scatter::Scatter(Fragment fragment, std::vector<Slice> slices, Reach reach)
    : fragment_(std::move(fragment)), slices_(std::move(slices)), reach_(std::move(reach)) {}

Scatter::Calls Scatter::send(std::vector<std::uint32_t> wanted) {
  Calls sent;
  while (!wanted.empty()) {
    context().cancellation.check();
    SegmentLocations::Choice choice = reach_.locations.choose(slices_, wanted, exclusions_);
    wanted.clear();
    for (SegmentLocations::Share& share : choice.shares) {
      ServerCall& call = open(std::move(share));
      if (call.failure) {
        wanted.append_range(call.slices);
      } else {
        sent.push_back(&call);
      }
    }
    if (wanted.empty() && !choice.unserved.empty()) {
      wanted = wait_for(std::move(choice.unserved), choice.revision);
    } else {
      wanted.append_range(choice.unserved);
    }
    std::ranges::sort(wanted);
  }
  return sent;
}

ServerCall& Scatter::open(SegmentLocations::Share share) {
  ServerCall& call = calls_.emplace_back(*share.server, std::move(share.slices));
  FragmentRequest request = {.fragment = fragment_, .lookups = reach_.lookups};
  request.fragment.finishes_aggregates = call.slices.size() == slices_.size();
  request.slices.reserve(call.slices.size());
  request.fragment.keeps_slices_apart &= std::ranges::any_of(
      call.slices, [this](std::uint32_t place) { return is_cacheable(slices_[place]); });
  for (const std::uint32_t place : call.slices) {
    const auto& [segment, interval] = slices_[place];
    request.slices.emplace_back(segment->id, interval, segment->live);
    if (reach_.pin != nullptr && segment->is_pending()) {
      request.pin = reach_.pin->name_for(call.server.address());
    }
  }
  call.is_local = reach_.transport.is_local(call.server.address());
  try {
    call.stream =
        reach_.transport.run_fragment(call.server.address(), std::move(request), context());
    call.server.add_load(std::ssize(call.slices));
  } catch (const Error& error) {
    note_failure(call, error);
  }
  return call;
}

std::optional<FragmentPiece> Scatter::read(ServerCall& call) {
  if (!call.stream) return std::nullopt;
  try {
    if (std::optional<FragmentPiece> piece = call.stream->next()) {
      if (piece->slice) piece->slice = call.slices[*piece->slice];
      return piece;
    }
    work_.add(call.stream->stats());
    call.server.note_success();
  } catch (const Error& error) {
    note_failure(call, error);
  }
  end_stream(call);
  return std::nullopt;
}

void Scatter::note_failure(ServerCall& call, const Error& error) {
  context().cancellation.check();
  if (!is_servers_fault(error.kind())) throw;
  call.failure = error;
  last_failure_ = error.what();
  if (const auto* lacking = dynamic_cast<const SlicesLacking*>(&error)) {
    for (const std::uint32_t slice : lacking->slices()) {
      exclusions_[call.slices[slice]].push_back(&call.server);
    }
    return;
  }
  for (const std::uint32_t place : call.slices) exclusions_[place].push_back(&call.server);
  if (error.kind() == ErrorKind::kCorrupt) return;  // It is fetching the file again.
  call.server.note_failure();
  waited_ += std::min(call.age.millis(), kSilenceMillis);
}

Scatter::Calls Scatter::resend(ServerCall& failed, std::uint32_t first) {
  return send({std::ranges::lower_bound(failed.slices, first), failed.slices.end()});
}

std::vector<std::uint32_t> Scatter::wait_for(std::vector<std::uint32_t> unserved,
                                             std::uint64_t revision) {
  std::erase_if(unserved, [this](std::uint32_t place) {
    const SegmentRecord& segment = *slices_[place].segment;
    // In this order, so that the newest view is no older than the one that vouches for the answer.
    const bool will_be_reread = !segment.due && reach_.locations.is_orphaned(segment.live.sequence);
    if (reach_.is_superseded(segment)) throw OutdatedView(segment.id);
    return will_be_reread;
  });
  const bool in_time =
      waited_ < (reach_.missing.are_allowed() ? kPartialPatienceMillis : kPatienceMillis);
  const auto hopeless = std::ranges::stable_partition(unserved, [&](std::uint32_t place) {
    if (!in_time) return false;
    const auto failure = reach_.locations.load_failure(slices_[place].segment->id);
    return !failure || !failure->lasting;
  });
  if (!hopeless.empty()) give_up(hopeless);
  unserved.erase(hopeless.begin(), hopeless.end());
  if (unserved.empty()) return {};

  const Stopwatch pause;
  while (pause.millis() < next_pause_ &&
         !reach_.locations.wait_for_update(revision,
                                           std::min(next_pause_, kCancellationCheckMillis))) {
    context().cancellation.check();
  }
  waited_ += std::max<Millis>(pause.millis(), 1);
  next_pause_ = std::min(next_pause_ * 2, kPauseMillisMax);
  // With nobody else to ask, those that have failed get another chance.
  for (const std::uint32_t place : unserved) exclusions_.erase(place);
  return unserved;
}

void Scatter::give_up(std::span<const std::uint32_t> places) {
  std::set<SegmentId> ids;
  for (const std::uint32_t place : places) ids.insert(slices_[place].segment->id);
  const std::optional<LoadFailure> failure = reach_.locations.load_failure(*ids.begin());
  std::string reason = failure ? failure->reason : last_failure_;
  if (const SegmentRecord& first = *slices_[places[0]].segment; first.due && first.is_pending()) {
    reason =
        "The rows were pushed, and are in the log of a MiddleManager that is down or still "
        "replaying it. Try again shortly, or abandon the log if its disk is lost.";
  }
  reach_.missing.add(ids, reason.empty() ? "Try again shortly." : reason);
  missing_ += ids.size();
}

void Scatter::add_to(GatherStats& stats) {
  std::set<const DataServer*> servers;
  const auto* rows = std::get_if<RowsOutput>(&fragment_.output);
  for (ServerCall& call : calls_) {
    // Another process sends its figures last, and a limit means that the rest is not long.
    const bool reads_on = !call.is_local && rows != nullptr && rows->limit;
    while (reads_on && read(call)) {
    }
    if (call.stream) stats.work.add(call.stream->stats());
    if (call.failure) {
      ++stats.retries;
    } else {
      servers.insert(&call.server);
    }
  }
  stats.work.add(work_);
  stats.servers = servers.size();
  stats.missing = missing_;
}

}  // namespace ogham
