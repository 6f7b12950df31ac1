#include <utility>

#include "protocol/outcome.h"
#include "protocol/transport.h"

namespace ogham {
namespace {

/// The answer to a fragment is any number of batches, then its statistics.
using Frame = std::variant<Batch, FragmentStats>;

template <typename Request>
Request sent(const Request& request) {
  return decode_message<Request>(encode_message(request));
}

template <typename Reply, typename Call>
Reply received(const Call& call) {
  return decode_outcome<Reply>(encode_outcome<Reply>(call));
}

class SerialisingStream final : public FragmentStream {
 public:
  explicit SerialisingStream(std::unique_ptr<FragmentStream> source) : source_(std::move(source)) {}

  std::optional<Batch> next() override {
    if (ended_) return std::nullopt;
    auto frame = received<Frame>([this] { return next_frame(); });
    if (auto* batch = std::get_if<Batch>(&frame)) return std::move(*batch);
    stats_ = std::get<FragmentStats>(std::move(frame));
    ended_ = true;
    return std::nullopt;
  }

  FragmentStats stats() const override { return ended_ ? stats_ : sent(source_->stats()); }

 private:
  Frame next_frame() {
    if (std::optional<Batch> batch = source_->next()) return std::move(*batch);
    return source_->stats();
  }

  std::unique_ptr<FragmentStream> source_;
  FragmentStats stats_;
  bool ended_ = false;
};

class SerialisingTransport final : public Transport {
 public:
  explicit SerialisingTransport(std::unique_ptr<Transport> inner) : inner_(std::move(inner)) {}

  TaskActionReply call_overlord(const TaskAction& action) override {
    return received<TaskActionReply>([&] { return inner_->call_overlord(sent(action)); });
  }

  WorkerReply call_worker(const std::string& address, const WorkerRequest& request) override {
    return received<WorkerReply>([&] { return inner_->call_worker(address, sent(request)); });
  }

  std::unique_ptr<FragmentStream> run_fragment(const std::string& server, FragmentRequest request,
                                               const QueryContext& context) override {
    std::unique_ptr<FragmentStream> source;
    received<Done>([&] {
      source = inner_->run_fragment(server, sent(request), context);
      return Done();
    });
    return std::make_unique<SerialisingStream>(std::move(source));
  }

 private:
  std::unique_ptr<Transport> inner_;
};

}  // namespace

std::unique_ptr<Transport> make_serialising_transport(std::unique_ptr<Transport> inner) {
  return std::make_unique<SerialisingTransport>(std::move(inner));
}

}  // namespace ogham
