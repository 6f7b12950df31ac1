#include "protocol/internal_routes.h"

#include <utility>

#include "protocol/frames.h"
#include "protocol/outcome.h"

namespace ogham {
namespace {

constexpr std::size_t kLookupShare = 8;  // Lookups that no query is using may take 1/8 of --memory.

template <typename Service>
Service& required(Service* service, std::string_view role) {
  if (service == nullptr) fail(ErrorKind::kUnavailable, "This server has no {}.", role);
  return *service;
}

/// A process has one of each role at most.
template <typename Service>
Service& required(const std::map<std::string, Service*>& services, std::string_view role) {
  return required(services.empty() ? nullptr : services.begin()->second, role);
}

/// Replies with one frame: what `answer` makes of the request.
template <typename Request, typename Reply, typename Answer>
void answer_call(HttpExchange& exchange, Ticker& ticker, const Answer& answer) {
  const std::string body = exchange.read_body();
  Cancellation ignored;
  FrameSender sender(exchange, ticker, ignored);
  sender.send_last(encode_outcome<Reply>([&] { return answer(decode_message<Request>(body)); }));
}

/// Sends the pieces, and returns the last frame.
FragmentFrame send_pieces(DataService& server, FragmentRequest request, const QueryContext& context,
                          FrameSender& sender) {
  try {
    const std::unique_ptr<FragmentStream> stream = server.run(std::move(request), context);
    while (std::optional<FragmentPiece> piece = stream->next()) {
      context.cancellation.check();
      sender.send(encode_message(Outcome<FragmentFrame>(std::move(*piece))));
    }
    return stream->stats();
  } catch (const SlicesLacking& lacking) {
    return lacking.slices();
  }
}

void answer_fragment(HttpExchange& exchange, Ticker& ticker, DataService& server,
                     LookupShelf& shelf, WorkerPool& workers, MemoryBudget& server_memory,
                     SpillSpace* spill) {
  auto call = decode_message<FragmentCall>(exchange.read_body());
  FragmentRequest request = {.fragment = unpack(std::move(call.fragment)),
                             .slices = std::move(call.slices),
                             .pin = std::move(call.pin)};
  Cancellation cancellation(call.timeout);
  MemoryBudget memory(call.memory_bytes, "maxMemoryBytes", &server_memory);
  const QueryContext context = {.workers = workers,
                                .memory = memory,
                                .cancellation = cancellation,
                                .index_use = call.index_use,
                                .spill = spill};
  FrameSender sender(exchange, ticker, cancellation);
  sender.send_last(encode_outcome<FragmentFrame>([&]() -> FragmentFrame {
    const LookupShelf::Taken lookups = shelf.take(call.lookups);
    if (!lookups.lacking.digests.empty()) return lookups.lacking;
    return send_pieces(server, std::move(request), context, sender);
  }));
}

}  // namespace

Routes internal_routes(const LocalServices& local, WorkerPool& workers, MemoryBudget& memory,
                       SpillSpace* spill) {
  const auto ticker = std::make_shared<Ticker>();
  const auto shelf = std::make_shared<LookupShelf>(memory.limit_bytes() / kLookupShare);
  Routes routes;
  routes.add("POST", kOverlordPath, [&, ticker](HttpExchange& exchange, const std::string&) {
    answer_call<TaskAction, TaskActionReply>(exchange, *ticker, [&](const TaskAction& action) {
      return required(local.overlord, "Overlord").perform(action);
    });
  });
  routes.add("POST", kWorkerPath, [&, ticker](HttpExchange& exchange, const std::string&) {
    answer_call<WorkerRequest, WorkerReply>(exchange, *ticker, [&](const WorkerRequest& request) {
      return required(local.workers, "MiddleManager").answer(request);
    });
  });
  routes.add("POST", kFragmentPath,
             [&, ticker, shelf, spill](HttpExchange& exchange, const std::string&) {
               answer_fragment(exchange, *ticker, required(local.data_servers, "data"), *shelf,
                               workers, memory, spill);
             });
  return routes;
}

}  // namespace ogham
