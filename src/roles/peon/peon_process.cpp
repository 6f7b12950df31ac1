#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/number_text.h"
#include "protocol/outcome.h"
#include "roles/peon/channel.h"
#include "roles/peon/launchers.h"
#include "roles/peon/peon.h"
#include "roles/peon/realtime/realtime_node.h"
#include "roles/task_log.h"

namespace ogham {
namespace {

constexpr timespec kReportPeriod = {.tv_sec = 0, .tv_nsec = 100'000'000};

/// The child's end of the socket. Thread-safe.
class Parent {
 public:
  PeonOrders orders() {
    const std::scoped_lock lock(mutex_);
    return deserialise<PeonOrders>(receive());
  }

  void tell(const PeonMessage& message) {
    const std::scoped_lock lock(mutex_);
    send_frame(socket_, serialise(message));
  }

  TaskActionReply call_overlord(const TaskAction& action) {
    const std::scoped_lock lock(mutex_);
    send_frame(socket_, serialise(PeonMessage(action)));
    return decode_outcome<TaskActionReply>(receive());
  }

 private:
  std::string receive() {
    std::optional<std::string> frame = receive_frame(socket_);
    if (!frame) fail(ErrorKind::kIo, "A Peon needs the MiddleManager that started it.");
    return std::move(*frame);
  }

  std::mutex mutex_;
  File socket_{STDIN_FILENO, "the MiddleManager"};
};

/// Keeps the parent's copy of the report fresh, and turns a signal into a cancellation.
[[noreturn]] void watch_over(Peon& peon, Parent& parent, const sigset_t& stop_signals) {
  for (std::string sent;;) {
    if (::sigtimedwait(&stop_signals, nullptr, &kReportPeriod) > 0) peon.cancel();
    if (const std::string report = peon.report_json(); std::exchange(sent, report) != report) {
      parent.tell(PeonReport{report});
    }
  }
}

/// What only a streaming task needs.
struct LiveParts {
  LiveParts(Parent& parent, const PeonResources& resources, const std::string& scratch_folder)
      : board([this, &parent](std::vector<SequenceId> sequences) {
          parent.tell(LiveNotice{.address = address, .sequences = std::move(sequences)});
        }),
        host({.call_overlord = resources.call_overlord,
              .storage = resources.storage,
              .pool = resources.pool,
              .memory = resources.memory,
              .board = board,
              .scratch_folder = scratch_folder + "/live"}) {}

  std::string address;
  LiveBoard board;
  RealtimeHost host;
};

}  // namespace

void run_peon_process(const PeonOpeners& openers) {
  // A parent that has died before this is noticed at the first call through it.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_NAME, "ogham-peon");
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  Parent parent;
  const auto [settings, place] = parent.orders();
  append_to_log(place.log_path,
                fmt::format("Running as process {}, with {} thread(s) and {} of memory.",
                            ::getpid(), settings.threads, format_bytes(settings.memory_bytes)));
  const std::unique_ptr<DeepStorage> storage = openers.open_storage(settings.config);
  WorkerPool pool(settings.threads);
  // A task takes half of its budget, to leave room for queries. Only a stream has those here.
  MemoryBudget memory(2 * settings.memory_bytes, "task_memory");
  PeonResources resources = {.call_overlord = std::bind_front(&Parent::call_overlord, &parent),
                             .storage = *storage,
                             .pool = pool,
                             .memory = memory,
                             .access = settings.access};
  std::optional<LiveParts> live;
  resources.realtime = [&]() -> RealtimeHost& {
    if (live) return live->host;
    live.emplace(parent, resources, place.scratch_folder);
    live->address = openers.serve(settings.config, live->board, pool, memory);
    append_to_log(place.log_path, fmt::format("Answering queries at {}.", live->address));
    return live->host;
  };
  Peon peon(resources, place);
  std::thread(watch_over, std::ref(peon), std::ref(parent), stop_signals).detach();

  std::string error = peon.run();
  parent.tell(PeonReport{peon.report_json()});
  parent.tell(PeonExit{std::move(error)});
  std::_Exit(0);
}

}  // namespace ogham
