#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stopwatch.h"
#include "ingest/task_progress.h"
#include "protocol/outcome.h"
#include "roles/peon/channel.h"
#include "roles/peon/launchers.h"
#include "roles/task_log.h"

namespace ogham {
namespace {

/// How long a cancelled Peon has to remove its files and save its report.
constexpr Millis kStopMillis = 10 * kMillisPerSecond;

/// Without Ogham's own settings, some of which are secrets, unless specs may name them. It ends
/// with null.
std::vector<char*> child_environment(const FileAccess& access) {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "="));
    if (!name.starts_with("OGHAM_") || std::ranges::contains(access.variables, name)) {
      variables.push_back(*variable);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

/// The child inherits the server's blocked SIGINT and SIGTERM, and waits for them itself.
pid_t spawn_peon(const PeonOrders& orders, const File& socket) {
  const TaskPlace& place = orders.place;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, place.log_path.c_str(),
                                   O_WRONLY | O_APPEND | O_CREAT, 0644);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  std::array<std::string, 4> words = {"ogham", "peon", "--", place.task_id};
  std::array<char*, 5> arguments = {};
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  // This very program, even if an upgrade has replaced its file.
  constexpr const char* kProgram = "/proc/self/exe";
  pid_t pid = 0;
  const int error = posix_spawn(&pid, kProgram, &actions, nullptr, arguments.data(),
                                child_environment(orders.settings.access).data());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_io("start a Peon from", kProgram);
  return pid;
}

std::string describe_death(const siginfo_t& death) {
  const int code = death.si_status;
  const std::string how = death.si_code == CLD_EXITED
                              ? fmt::format("exited with status {}", code)
                              : fmt::format("was ended by signal {} ({})", code, sigdescr_np(code));
  return fmt::format("The task's process {}, and published nothing. See the task's log.", how);
}

using Announce = std::function<void(const LiveNotice&)>;

class ProcessPeon final : public RunningTask {
 public:
  ProcessPeon(OverlordCaller call_overlord, Announce announce, PeonOrders orders,
              std::function<void()> on_exit)
      : call_overlord_(std::move(call_overlord)),
        announce_(std::move(announce)),
        orders_(std::move(orders)),
        report_json_(TaskProgress().report_json(orders_.place.task_id)),
        thread_([this, on_exit = std::move(on_exit)] {
          attend();
          on_exit();
        }) {}

  ~ProcessPeon() override {
    std::unique_lock lock(mutex_);
    while (!error_) {
      stop();
      exited_.wait_for(lock, std::chrono::seconds(1));
    }
    lock.unlock();
    thread_.join();
  }

  void cancel() override {
    const std::scoped_lock lock(mutex_);
    stop();
  }

  bool has_exited() const override {
    const std::scoped_lock lock(mutex_);
    return error_.has_value();
  }

  std::string error() const override {
    const std::scoped_lock lock(mutex_);
    return error_.value_or("");
  }

  std::string report_json() const override {
    const std::scoped_lock lock(mutex_);
    return report_json_;
  }

 private:
  /// Needs the mutex.
  void stop() {
    if (!stopping_) stopping_.emplace();
    if (pid_ != 0) ::kill(pid_, stopping_->millis() < kStopMillis ? SIGTERM : SIGKILL);
  }

  // The child dies with the thread that starts it, so this one stays for all of its life.
  void attend() {
    std::optional<std::string> error;
    try {
      File socket = start();
      error = converse(socket);
    } catch (const std::exception& failure) {
      // With a child, this is the socket breaking, and its death says more.
      if (pid_ == 0) error = failure.what();
    }
    if (!live_address_.empty()) announce_({.address = live_address_});
    if (pid_ != 0) {
      const siginfo_t death = reap();
      if (!error) error = report_crash(describe_death(death));
    }
    const std::scoped_lock lock(mutex_);
    error_ = error.value_or("");
    exited_.notify_all();
  }

  File start() {
    std::array<int, 2> ends = {};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      fail_io("open a socket to", "a Peon");
    }
    File ours(ends[0], "the Peon");
    const pid_t pid = spawn_peon(orders_, File(ends[1], "the MiddleManager"));
    const std::scoped_lock lock(mutex_);
    pid_ = pid;
    if (stopping_) stop();
    return ours;
  }

  /// Returns the child's last words, if it has any.
  std::optional<std::string> converse(File& socket) {
    send_frame(socket, serialise(orders_));
    while (const std::optional<std::string> frame = receive_frame(socket)) {
      auto message = deserialise<PeonMessage>(*frame);
      if (const auto* exit = std::get_if<PeonExit>(&message)) return exit->error;
      if (const auto* action = std::get_if<TaskAction>(&message)) {
        send_frame(socket,
                   encode_outcome<TaskActionReply>([&] { return call_overlord_(*action); }));
      } else if (const auto* notice = std::get_if<LiveNotice>(&message)) {
        live_address_ = notice->address;
        announce_(*notice);
      } else {
        const std::scoped_lock lock(mutex_);
        report_json_ = std::move(std::get<PeonReport>(message).report_json);
      }
    }
    return std::nullopt;
  }

  // The id stays the child's until it is reaped, so stop() never signals a stranger.
  siginfo_t reap() {
    siginfo_t death = {};
    while (::waitid(P_PID, pid_, &death, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    const std::scoped_lock lock(mutex_);
    ::waitpid(std::exchange(pid_, 0), nullptr, 0);
    return death;
  }

  /// Saves the counts so far if it can. The error reaches the Overlord through coordination anyway.
  std::string report_crash(std::string error) {
    const TaskPlace& place = orders_.place;
    append_to_log(place.log_path, error);
    try {
      call_overlord_({.task_id = place.task_id,
                      .request = GiveUp{.error = error, .report_json = report_json()}});
    } catch (const std::exception& failure) {
      append_to_log(place.log_path, fmt::format("Its report is lost: {}", failure.what()));
    }
    return error;
  }

  OverlordCaller call_overlord_;
  Announce announce_;
  PeonOrders orders_;
  std::string live_address_;  // Only for thread_.

  mutable std::mutex mutex_;
  std::condition_variable exited_;
  pid_t pid_ = 0;  // Only thread_ changes it.
  std::optional<Stopwatch> stopping_;
  std::string report_json_;
  std::optional<std::string> error_;  // Set at the very end.
  std::thread thread_;
};

}  // namespace

TaskLauncher process_peons(OverlordCaller call_overlord, Announce announce, PeonSettings settings) {
  return [call_overlord = std::move(call_overlord), announce = std::move(announce),
          settings = std::move(settings)](const TaskPlace& place, std::function<void()> on_exit) {
    return std::make_unique<ProcessPeon>(call_overlord, announce,
                                         PeonOrders{.settings = settings, .place = place},
                                         std::move(on_exit));
  };
}

}  // namespace ogham
