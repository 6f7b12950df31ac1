#include "backends/coordination/zookeeper.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/coordination/zookeeper/elections.h"
#include "backends/coordination/zookeeper/mirrors.h"
#include "backends/coordination/zookeeper/own_entries.h"
#include "backends/coordination/zookeeper/paths.h"
#include "backends/coordination/zookeeper/session.h"
#include "backends/host_and_port.h"
#include "backends/log.h"
#include "backends/trouble_log.h"
#include "base/error.h"
#include "base/stopwatch.h"

namespace ogham {
namespace zookeeper {
namespace {

// The server drops the connection of a client that sends 1 MiB.
constexpr std::size_t kEntryBytesMax = 1'000'000;
// How long list() waits for the first connection.
constexpr Millis kFirstConnectionMillis = 2 * kMillisPerSecond;
constexpr auto kRetryInterval = std::chrono::milliseconds(500);

/// Calls only record what is wanted. One thread keeps a session, and does all the talking.
class ZooKeeperCoordination final : public Coordination {
 public:
  explicit ZooKeeperCoordination(ZooKeeperOptions options)
      : options_(std::move(options)),
        title_(fmt::format("ZooKeeper at {}", fmt::join(options_.hosts, ", "))),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  void put(const std::string& folder, const std::string& name, std::string value) override {
    const std::string path = child_path(folder_path(folder), name);
    if (2 * path.size() + value.size() > kEntryBytesMax) {
      fail(ErrorKind::kResourceLimit, "The entry {} in {} has {} bytes, too many for ZooKeeper.",
           name, folder, value.size());
    }
    own_entries_.put(path, std::move(value));
    wake();
  }

  void remove(const std::string& folder, const std::string& name) override {
    own_entries_.remove(child_path(folder_path(folder), name));
    wake();
  }

  Entries list(const std::string& folder) override { return mirrors_.list(folder_path(folder)); }

  std::unique_ptr<Watch> watch(const std::string& folder,
                               std::function<void()> on_change) override {
    return mirrors_.watch(folder_path(folder), std::move(on_change));
  }

  std::unique_ptr<Candidacy> stand_for(const std::string& office,
                                       std::function<void()> on_change) override {
    return elections_.stand_for(child_path(options_.root + "/offices", office),
                                std::move(on_change));
  }

 private:
  std::string folder_path(const std::string& folder) const {
    return child_path(options_.root + "/entries", folder);
  }

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        run_session(stop);
      } catch (const std::exception& error) {
        on_outage(error.what());
        std::this_thread::sleep_for(kRetryInterval);
      }
    }
  }

  void run_session(const std::stop_token& stop) {
    state_ = State::kConnecting;
    elections_.on_outage();
    own_entries_.on_new_session();
    mirrors_.on_new_session();
    Session session(options_,
                    {.on_state = [this](State state) { on_state(state); },
                     .on_change = [this](std::string_view path) { on_change(path); }},
                    stop);
    Stopwatch out_of_reach;
    while (!stop.stop_requested() && state_ != State::kExpired) {
      if (state_ == State::kConnected) {
        if (!work(session)) sleep_until_woken(stop);
        out_of_reach = {};
        continue;
      }
      if (out_of_reach.millis() >= kFirstConnectionMillis) {
        give_up_waiting();
        // Only a server can declare expiry, and one that has lost its data never answers this
        // session again.
        if (out_of_reach.millis() > 2 * session.timeout()) return;
        session.find_servers();
      }
      sleep_until_woken(stop);
    }
  }

  /// Returns whether there is more to do at once.
  bool work(Session& session) {
    bool has_more = false;
    attempt([&] { elections_.step(session); });
    attempt([&] { has_more = own_entries_.step(session); });
    attempt([&] { mirrors_.step(session); });
    return has_more;
  }

  /// A step that fails is still to do, and the client itself reports a lost connection.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) troubles_.report(error.what());
    }
  }

  void give_up_waiting() {
    const std::scoped_lock lock(state_mutex_);
    if (state_ == State::kConnecting) on_outage(fmt::format("{} is out of reach.", title_));
  }

  void on_state(State state) {
    const std::scoped_lock lock(state_mutex_);
    if (state == State::kConnected) {
      mirrors_.on_connected();
      troubles_.end();
      log_info("Connected to {}.", title_);
    } else if (state == State::kExpired) {
      on_outage(fmt::format("The session with {} has expired.", title_));
    } else {
      on_outage(fmt::format("{} is out of reach.", title_));
    }
    state_ = state;
    wake();
  }

  void on_change(std::string_view path) {
    const bool concerns_elections = elections_.on_change(path);
    const bool concerns_own_entries = own_entries_.on_change(path);
    if (mirrors_.on_change(path) || concerns_elections || concerns_own_entries) wake();
  }

  void on_outage(const std::string& message) {
    elections_.on_outage();
    mirrors_.on_outage(message);
    troubles_.report(message);
  }

  void wake() {
    const std::scoped_lock lock(mutex_);
    is_woken_ = true;
    woken_.notify_one();
  }

  void sleep_until_woken(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, stop, kRetryInterval, [&] { return is_woken_; });
    is_woken_ = false;
  }

  ZooKeeperOptions options_;
  std::string title_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool is_woken_ = false;
  std::mutex state_mutex_;  // Keeps the news of an outage from overtaking that of its end.
  std::atomic<State> state_ = State::kConnecting;
  TroubleLog troubles_;
  OwnEntries own_entries_;
  Mirrors mirrors_{[this] { wake(); }};
  Elections elections_{[this] { wake(); }};
  std::jthread thread_;
};

bool is_valid_root(std::string_view root) {
  return root.starts_with('/') &&
         std::ranges::all_of(root.substr(1) | std::views::split('/'), [](const auto& part) {
           const std::string_view name(part);
           return node_of(child_path("", name)) == name;
         });
}

}  // namespace
}  // namespace zookeeper

std::unique_ptr<Coordination> open_zookeeper(const ZooKeeperOptions& options) {
  if (options.hosts.empty()) fail(ErrorKind::kInvalidInput, "ZooKeeper needs at least one host.");
  for (const std::string& host : options.hosts) parse_host_and_port(host, 0);
  if (options.root == "/" || !zookeeper::is_valid_root(options.root)) {
    fail(ErrorKind::kInvalidInput, "ZooKeeper's root must be a path like /ogham, not \"{}\".",
         options.root);
  }
  return std::make_unique<zookeeper::ZooKeeperCoordination>(options);
}

}  // namespace ogham
