#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "exec/dispatcher.h"
#include "protocol/transport.h"
#include "roles/broker/live_pin.h"
#include "roles/broker/locations.h"
#include "roles/broker/missing_segments.h"

namespace ogham {

/// What a query reaches the data servers with. All of it outlives the query's streams.
struct Reach {
  const SegmentLocations& locations;
  Transport& transport;
  MissingSegments& missing;
  QueryContext context;
  /// Asked of a segment that nobody serves: whether queries that start now would see it otherwise.
  std::function<bool(const SegmentRecord&)> is_superseded;
  LivePin* pin = nullptr;
  std::vector<std::shared_ptr<const Lookup>> lookups;
};

/// A query's view has a segment that cannot be read as it was: its live rows have been abandoned,
/// published or widened since, or it was dropped while the Broker's notice had lapsed.
class OutdatedView : public Error {
 public:
  explicit OutdatedView(const SegmentId& id);
};

/// A request to one server, abandoned on destruction.
struct ServerCall {
  ServerCall(DataServer& callee, std::vector<std::uint32_t> places);
  ServerCall(const ServerCall&) = delete;
  ServerCall& operator=(const ServerCall&) = delete;
  ~ServerCall();

  DataServer& server;
  std::vector<std::uint32_t> slices;       // Ascending places among the fragment's slices.
  std::unique_ptr<FragmentStream> stream;  // Null once it has ended, either way.
  std::optional<Error> failure;
  bool is_local = false;
  Stopwatch age;
};

/// Gets one fragment to servers, and to other servers when those fail. For one thread.
class Scatter {
 public:
  using Calls = std::vector<ServerCall*>;  // They live as long as the scatter.

  Scatter(Fragment fragment, std::vector<Slice> slices, Reach reach);

  Fragment& fragment() { return fragment_; }
  std::span<const Slice> slices() const { return slices_; }
  const QueryContext& context() const { return reach_.context; }

  /// Asks for the slices at these ascending places, and waits for no reply. If nobody serves one
  /// it waits a few seconds for that to change, and then reports it as missing; or throws
  /// OutdatedView. Only the unpublished rows of a task that has died are left out.
  Calls send(std::vector<std::uint32_t> wanted);

  /// The call's next piece, whose slice is a place among the fragment's. Nothing if it has ended,
  /// or has failed in a way that another server may not; any other error is thrown.
  std::optional<FragmentPiece> read(ServerCall& call);

  /// Sends the slices of a call that has failed again, from place `first` on.
  Calls resend(ServerCall& failed, std::uint32_t first = 0);

  /// Fills in the servers, their work, the retries and the missing segments.
  void add_to(GatherStats& stats);

 private:
  ServerCall& open(SegmentLocations::Share share);
  /// For a catch block: rethrows the error, or makes it the call's failure.
  void note_failure(ServerCall& call, const Error& error);
  /// Returns the slices that are worth another try.
  std::vector<std::uint32_t> wait_for(std::vector<std::uint32_t> unserved, std::uint64_t revision);
  void give_up(std::span<const std::uint32_t> places);

  Fragment fragment_;
  std::vector<Slice> slices_;
  Reach reach_;
  std::list<ServerCall> calls_;
  SegmentLocations::Exclusions exclusions_;
  std::string last_failure_;
  Millis waited_ = 0;
  Millis next_pause_ = 10;
  FragmentStats work_;
  std::uint64_t missing_ = 0;
};

}  // namespace ogham
