#include <algorithm>
#include <utility>

#include "protocol/frames.h"
#include "protocol/outcome.h"
#include "protocol/transport.h"

namespace ogham {
namespace {

class RemoteStream final : public FragmentStream {
 public:
  RemoteStream(HttpPool& pool, std::string server, FragmentRequest request,
               const QueryContext& context)
      : pool_(pool),
        server_(std::move(server)),
        cancellation_(context.cancellation),
        lookups_(std::move(request.lookups)),
        call_{.fragment = pack(std::move(request.fragment)),
              .slices = std::move(request.slices),
              .pin = std::move(request.pin),
              .memory_bytes = context.memory.limit_bytes(),
              .index_use = context.index_use} {
    for (const auto& lookup : lookups_) call_.lookups.push_back({.digest = lookup->digest()});
    send();
  }

  std::optional<FragmentPiece> next() override {
    if (!reply_) return std::nullopt;
    auto outcome = decode_message<Outcome<FragmentFrame>>(receive_frame(*reply_));
    auto* frame = std::get_if<FragmentFrame>(&outcome);
    if (auto* piece = std::get_if<FragmentPiece>(frame)) {
      if (piece->slice) check_slice(*piece->slice);
      return std::move(*piece);
    }
    std::exchange(reply_, nullptr)->finish();
    if (frame == nullptr) std::get<Failure>(outcome).rethrow();
    if (auto* lacking = std::get_if<std::vector<std::uint32_t>>(frame)) {
      for (const std::uint32_t slice : *lacking) check_slice(slice);
      throw SlicesLacking(server_, std::move(*lacking));
    }
    if (const auto* lacking = std::get_if<LookupsLacking>(frame)) {
      send_with(*lacking);
      return next();
    }
    stats_ = std::get<FragmentStats>(std::move(*frame));
    return std::nullopt;
  }

  FragmentStats stats() const override { return stats_; }

 private:
  void send() {
    call_.timeout = cancellation_.remaining();
    reply_ = pool_.post(server_, kFragmentPath, encode_message(call_), cancellation_);
  }

  void send_with(const LookupsLacking& lacking) {
    if (lacking.digests.empty()) WireReader::fail_malformed();
    for (const std::string& digest : lacking.digests) {
      const auto named = std::ranges::find(call_.lookups, digest, &SentLookup::digest);
      if (named == call_.lookups.end() || named->rows) WireReader::fail_malformed();
      named->rows = lookups_[named - call_.lookups.begin()]->rows();
    }
    send();
  }

  void check_slice(std::uint32_t slice) const {
    if (slice >= call_.slices.size()) WireReader::fail_malformed();
  }

  HttpPool& pool_;
  std::string server_;
  const Cancellation& cancellation_;
  std::vector<std::shared_ptr<const Lookup>> lookups_;  // In the order of the call's.
  FragmentCall call_;
  std::unique_ptr<ReplyBody> reply_;  // Null after the last frame.
  FragmentStats stats_;
};

class NetworkTransport final : public Transport {
 public:
  NetworkTransport(const LocalServices& local,
                   std::function<std::optional<std::string>()> overlord_address,
                   const ServerAccess& peers)
      : local_(local),
        overlord_address_(std::move(overlord_address)),
        pool_(kSilenceMillis, peers) {}

  TaskActionReply call_overlord(const TaskAction& action) override {
    const std::optional<std::string> address = overlord_address_();
    if (!address) fail(ErrorKind::kUnavailable, "No Overlord leads at the moment.");
    if (*address == local_.address && local_.overlord != nullptr) {
      return local_.overlord->perform(action);
    }
    return call<TaskActionReply>(*address, kOverlordPath, encode_message(action));
  }

  WorkerReply call_worker(const std::string& address, const WorkerRequest& request) override {
    const auto local = local_.workers.find(address);
    if (local != local_.workers.end()) return local->second->answer(request);
    return call<WorkerReply>(address, kWorkerPath, encode_message(request));
  }

  std::unique_ptr<FragmentStream> run_fragment(const std::string& server, FragmentRequest request,
                                               const QueryContext& context) override {
    if (is_local(server)) return local_.data_servers.at(server)->run(std::move(request), context);
    return std::make_unique<RemoteStream>(pool_, server, std::move(request), context);
  }

  bool is_local(const std::string& server) const override {
    return local_.data_servers.contains(server);
  }

 private:
  template <typename Reply>
  Reply call(const std::string& address, std::string_view path, std::string body) {
    const Cancellation never;
    const std::unique_ptr<ReplyBody> reply = pool_.post(address, path, std::move(body), never);
    const std::string message = receive_frame(*reply);
    reply->finish();
    return decode_outcome<Reply>(message);
  }

  const LocalServices& local_;
  std::function<std::optional<std::string>()> overlord_address_;
  HttpPool pool_;
};

}  // namespace

SlicesLacking::SlicesLacking(const std::string& server, std::vector<std::uint32_t> slices)
    : Error(ErrorKind::kUnavailable, "The server " + server + " no longer has it."),
      slices_(std::move(slices)) {}

std::unique_ptr<Transport> make_network_transport(
    const LocalServices& local, std::function<std::optional<std::string>()> overlord_address,
    const ServerAccess& peers) {
  return std::make_unique<NetworkTransport>(local, std::move(overlord_address), peers);
}

}  // namespace ogham
