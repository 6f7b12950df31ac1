#include "cli/server.h"

#include <filesystem>
#include <thread>

#include <fmt/format.h>

#include "backends/log.h"
#include "backends/storage/local_files.h"
#include "cli/backends.h"
#include "cli/process_metrics.h"
#include "exec/spill/spill_space.h"
#include "net/addresses.h"
#include "net/http_server.h"
#include "protocol/internal_routes.h"
#include "roles/account_follower.h"
#include "roles/broker/avatica/routes.h"
#include "roles/broker/query_routes.h"
#include "roles/coordinator/metrics.h"
#include "roles/coordinator/routes.h"
#include "roles/fragment_server.h"
#include "roles/historical/historical.h"
#include "roles/historical/routes.h"
#include "roles/middle_manager/worker_routes.h"
#include "roles/office.h"
#include "roles/overlord/account_routes.h"
#include "roles/overlord/metrics.h"
#include "roles/overlord/task_routes.h"
#include "roles/peon/launchers.h"
#include "roles/peon/push/push_routes.h"
#include "roles/peon/realtime/realtime_node.h"
#include "roles/router/gate.h"
#include "roles/router/guard.h"
#include "roles/router/router.h"

namespace ogham {
namespace {

std::string emptied(std::string folder) {
  remove_path(folder);
  return folder;
}

SpillSpace open_spill_space(const std::string& folder, std::uint64_t bytes_max,
                            const MemoryBudget& memory) {
  make_folders(folder);
  return {folder, bytes_max > 0 ? bytes_max : std::filesystem::space(folder).available / 2, memory};
}

void persist(const std::function<void()>& attempt, const std::function<void()>& pause) {
  for (std::string complaint;; pause()) {
    try {
      attempt();
      return;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kUnavailable) throw;
      if (std::exchange(complaint, error.what()) != error.what()) {
        log_info("Waiting to start: {}", error.what());
      }
    }
  }
}

/// A role for one term, with its routes.
template <typename Role>
struct Term {
  template <typename MakeRoutes, typename... Arguments>
  explicit Term(const MakeRoutes& make_routes, Arguments&&... arguments)
      : role(std::forward<Arguments>(arguments)...), routes(make_routes(role)) {}

  Role role;
  Routes routes;
};

template <typename Role>
using OfficeOf = std::optional<Office<Term<Role>>>;

template <typename Role>
LocalRoutes::WhileLeading routes_while_leading(const OfficeOf<Role>& office) {
  if (!office) return nullptr;
  return [&office]() -> std::shared_ptr<Routes> {
    const std::shared_ptr<Term<Role>> term = office->incumbent();
    return {term, term ? &term->routes : nullptr};
  };
}

class OverlordWhileLeading final : public OverlordService {
 public:
  explicit OverlordWhileLeading(const OfficeOf<Overlord>& office) : office_(office) {}

  bool leads() const { return office_ && office_->incumbent(); }

  TaskActionReply perform(const TaskAction& action) override {
    const std::shared_ptr<Term<Overlord>> term = office_ ? office_->incumbent() : nullptr;
    if (!term) fail(ErrorKind::kUnavailable, "The Overlord that was asked does not lead.");
    return term->role.perform(action);
  }

 private:
  const OfficeOf<Overlord>& office_;
};

}  // namespace

// Members stop in the reverse of this order, so each may use those above it.
class Server::Parts {
 public:
  Parts(Config config, const std::function<void()>& pause) : config_(std::move(config)) {
    services_.address = address_;
    services_.overlord = &overlord_service_;
    http_server_.emplace(listener_, gate_, config_.tls);
    if (config_.needs_deep_storage()) {
      storage_ = open_deep_storage(config_);
      uploads_.emplace(*storage_, scratch_folder_);
    }
    if (config_.needs_metadata()) {
      persist([this] { metadata_.emplace(open_database(config_)); }, pause);
    }
    if (config_.auth.enabled) persist([this] { follow_accounts(); }, pause);
    if (config_.has_role("historical")) start_historical();
    if (historical_ || config_.has_role("middle-manager")) serve_fragments();
    if (config_.has_role("broker")) persist([this] { start_broker(); }, pause);
    if (config_.has_role("coordinator")) persist([this] { stand_for_coordinator(); }, pause);
    if (config_.has_role("overlord")) persist([this] { stand_for_overlord(); }, pause);
    if (config_.has_role("middle-manager")) start_middle_manager();
    open_gate();
  }

  ~Parts() {
    notices_.members().remove(address_);
    if (broker_) broker_->running_queries().close();
    if (push_host_) push_host_->stop();
  }

  void drain() {
    gate_.close();
    if (gate_.requests_in_progress() == 0) return;
    log_info("Stopping once {} request(s) have ended.", gate_.requests_in_progress());
    for (const Stopwatch waited;
         gate_.requests_in_progress() > 0 && waited.millis() < config_.server.drain_timeout;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  std::string url() const { return config_.peers().url_of(address_); }

 private:
  std::string path(std::string_view name) const {
    return fmt::format("{}/{}", config_.server.data_dir, name);
  }

  std::optional<std::string> overlord_address() const {
    return overlord_service_.leads() ? address_ : directory_.leader(Leader::kOverlord);
  }

  Candidate candidate(Leader office) const {
    return {.office = office,
            .address = address_,
            .patience = config_.coordination.zookeeper.session_timeout};
  }

  void follow_accounts() {
    accounts_.emplace(address_, authenticator_, metadata_ ? &*metadata_ : nullptr, directory_,
                      config_.peers());
    if (metadata_) add_account_copy_route(internal_routes_, *metadata_);
  }

  void start_historical() {
    const auto& [tier, priority, max_size_bytes] = config_.historical;
    const std::uint64_t disk_bytes = std::filesystem::space(config_.server.data_dir).capacity;
    historical_.emplace(
        HistoricalOptions{.address = address_,
                          .tier = tier,
                          .priority = priority,
                          .capacity_bytes = max_size_bytes > 0 ? max_size_bytes : disk_bytes},
        SegmentCache(path("segment-cache"), *storage_), notices_);
    historical_routes_ = historical_routes(*historical_, address_);
    routes_.historical = &historical_routes_;
  }

  void serve_fragments() {
    fragment_server_.emplace(address_, historical_ ? &*historical_ : nullptr, &live_board_,
                             memory_);
    services_.data_servers[address_] = &*fragment_server_;
  }

  void announce_live_rows(const LiveNotice& notice) {
    if (notice.sequences.empty()) {
      notices_.live().remove(notice.address);
    } else {
      notices_.live().put(notice.address, notice);
    }
  }

  void start_broker() {
    cache_ = open_result_cache(config_);
    if (config_.log.queries) query_log_.emplace(path("logs/queries.jsonl"));
    broker_.emplace(address_, *metadata_, notices_, *transport_, workers_, memory_, cache_.get(),
                    &spill_, query_log_ ? &*query_log_ : nullptr, config_.query);
    broker_routes_ = broker_routes(*broker_);
    add_avatica_routes(*broker_, authenticator_, broker_routes_);
    routes_.broker = &broker_routes_;
  }

  void stand_for_coordinator() {
    const Lifetimes lifetimes = {.lost_server = config_.coordinator.lost_server_lifetime,
                                 .last_copy = config_.coordinator.last_copy_lifetime};
    const auto make_routes = [this](Coordinator& role) {
      return coordinator_routes(role, directory_);
    };
    const auto take_office = [=, this](const Epoch& epoch) {
      return std::make_shared<Term<Coordinator>>(make_routes, epoch, *metadata_, notices_,
                                                 lifetimes);
    };
    coordinator_.emplace(candidate(Leader::kCoordinator), *metadata_, notices_, take_office);
    routes_.coordinator = routes_while_leading(coordinator_);
  }

  void stand_for_overlord() {
    Janitor& janitor = janitor_.emplace(*metadata_, *storage_, *uploads_, scratch_folder_);
    const OverlordSurroundings around = {.metadata = *metadata_,
                                         .notices = notices_,
                                         .transport = *transport_,
                                         .storage = *storage_,
                                         .uploads = *uploads_,
                                         .scratch_folder = scratch_folder_,
                                         .access = file_access_of(config_)};
    const OverlordOptions options = {.worker_grace = config_.overlord.lost_worker_grace,
                                     .read_roots = config_.server.allow_read,
                                     .allowed_environment = config_.server.allow_env,
                                     .upkeep = config_.overlord.upkeep};
    const auto take_office = [=, this, &janitor](const Epoch& epoch) {
      const auto make_routes = [&](Overlord& role) {
        Routes routes = overlord_routes(role, around);
        add_account_routes(routes, epoch, around.metadata, notices_, authenticator_);
        return routes;
      };
      return std::make_shared<Term<Overlord>>(make_routes, epoch, around.metadata, notices_,
                                              janitor, options);
    };
    overlord_.emplace(candidate(Leader::kOverlord), *metadata_, notices_, take_office);
    routes_.overlord = routes_while_leading(overlord_);
  }

  TaskLauncher peon_launcher() {
    const Config::Server& server = config_.server;
    if (!config_.is_cluster()) {
      return thread_peons({.call_overlord = call_overlord_,
                           .storage = *storage_,
                           .pool = workers_,
                           .memory = memory_,
                           .access = file_access_of(config_),
                           .realtime = [this]() -> RealtimeHost& { return *realtime_host_; }});
    }
    // A child gets no secrets but those of deep storage and of calls between roles.
    const Config told = {
        .server = {.host = server.host, .advertised_host = server.advertised_host},
        .auth = {.enabled = config_.auth.enabled, .cluster_secret = config_.auth.cluster_secret},
        .tls = config_.tls,
        .limits = config_.limits,
        .coordination = {.type = config_.coordination.type},
        .deep_storage = config_.deep_storage,
        .middle_manager = config_.middle_manager};
    const std::uint32_t slots = config_.middle_manager.slots;
    return process_peons(call_overlord_, std::bind_front(&Parts::announce_live_rows, this),
                         {.config = serialise(told),
                          .threads = (server.threads + slots - 1) / slots,
                          .memory_bytes = config_.middle_manager.task_memory_bytes,
                          .access = file_access_of(config_)});
  }

  void start_middle_manager() {
    realtime_host_.emplace(RealtimeHost::Resources{.call_overlord = call_overlord_,
                                                   .storage = *storage_,
                                                   .pool = workers_,
                                                   .memory = memory_,
                                                   .board = live_board_,
                                                   .scratch_folder = scratch_folder_ + "/live"});
    middle_manager_.emplace(WorkerOptions{.address = address_,
                                          .slots = config_.middle_manager.slots,
                                          .stream_slots = config_.middle_manager.stream_slots,
                                          .scratch_folder = scratch_folder_,
                                          .log_folder = path("task-logs")},
                            notices_, *storage_, peon_launcher());
    services_.workers[address_] = &*middle_manager_;
    middle_manager_routes_ = middle_manager_routes(*middle_manager_);
    routes_.middle_manager = &middle_manager_routes_;
    start_push_host();
  }

  void start_push_host() {
    push_host_.emplace(
        PushHostOptions{.address = address_,
                        .folder = path("push"),
                        .session_timeout = config_.coordination.zookeeper.session_timeout,
                        .replays_first = !config_.is_cluster()},
        notices_, call_overlord_, *realtime_host_, workers_);
    push_routes_ = push_routes(*push_host_, config_.server.memory_bytes);
    routes_.push = &push_routes_;
  }

  std::string metrics() {
    MetricsPage page;
    write_process_metrics(memory_, started_at_, page);
    if (broker_) {
      const auto [running, waiting] = broker_->admission().load();
      page.gauge({"ogham_queries_running", "Queries that have their turn."}, running);
      page.gauge({"ogham_queries_waiting", "Queries that wait for it."}, waiting);
    }
    try {
      if (const auto term = coordinator_ ? coordinator_->incumbent() : nullptr) {
        write_metrics(term->role, page);
      }
      if (const auto term = overlord_ ? overlord_->incumbent() : nullptr) {
        write_metrics(term->role, *metadata_, page);
      }
    } catch (const Error& error) {
      // The rest is needed most during an outage.
      if (error.kind() != ErrorKind::kUnavailable) throw;
    }
    return page.text();
  }

  void open_gate() {
    const Config::Server& server = config_.server;
    AllowedHosts allowed = {.any_address = !is_loopback(server.host),
                            .names = server.allowed_hosts};
    allowed.names.push_back(server.advertised_host);
    routes_.internal = &internal_routes_;
    router_.emplace(RouterOptions{.address = address_,
                                  .forwards = config_.has_role("router"),
                                  .peers = config_.peers(),
                                  .version = OGHAM_VERSION,
                                  .metrics = std::bind_front(&Parts::metrics, this)},
                    routes_, directory_, memory_, authenticator_, call_overlord_);
    gate_.open(guard_.emplace(std::move(allowed), authenticator_, &audit_log_, *router_));
    notices_.members().put(address_, {.address = address_,
                                      .roles = server.roles,
                                      .started_at = started_at_,
                                      .version = OGHAM_VERSION,
                                      .threads = server.threads,
                                      .memory_bytes = server.memory_bytes});
  }

  Config config_;
  Millis started_at_ = current_time();
  File lock_ = lock_data_dir(config_.server.data_dir);
  Listener listener_{config_.server.host, config_.server.port};
  std::string address_ = join_address(config_.server.advertised_host, listener_.port());
  WorkerPool workers_{config_.server.threads};
  MemoryBudget memory_{config_.server.memory_bytes, "--memory"};
  std::string scratch_folder_ = emptied(path("ogham-scratch"));
  SpillSpace spill_ =
      open_spill_space(scratch_folder_ + "/spill", config_.server.spill_bytes, memory_);
  EventLog audit_log_{path("logs/audit.jsonl")};
  std::optional<EventLog> query_log_;
  Authenticator authenticator_{config_.auth};

  std::unique_ptr<Coordination> coordination_ = open_coordination(config_);
  Notices notices_{*coordination_};
  Directory directory_{notices_};
  std::optional<MetadataStore> metadata_;
  std::optional<AccountFollower> accounts_;
  std::unique_ptr<DeepStorage> storage_;
  std::optional<Uploads> uploads_;
  std::unique_ptr<ResultCache> cache_;
  LocalServices services_;
  LocalServices no_services_;
  std::unique_ptr<Transport> transport_ = make_network_transport(
      config_.serialise_calls ? no_services_ : services_, [this] { return overlord_address(); },
      config_.peers());
  OverlordCaller call_overlord_ = std::bind_front(&Transport::call_overlord, &*transport_);

  std::optional<Historical> historical_;
  LiveBoard live_board_{[this](std::vector<SequenceId> sequences) {
    announce_live_rows({.address = address_, .sequences = std::move(sequences)});
  }};
  std::optional<FragmentServer> fragment_server_;
  std::optional<Broker> broker_;
  OfficeOf<Coordinator> coordinator_;
  std::optional<Janitor> janitor_;
  OfficeOf<Overlord> overlord_;
  OverlordWhileLeading overlord_service_{overlord_};
  std::optional<RealtimeHost> realtime_host_;
  std::optional<MiddleManager> middle_manager_;
  std::optional<PushHost> push_host_;

  Routes broker_routes_;
  Routes middle_manager_routes_;
  Routes push_routes_;
  Routes historical_routes_;
  Routes internal_routes_ = internal_routes(services_, workers_, memory_, &spill_);
  LocalRoutes routes_;
  std::optional<Router> router_;
  std::optional<Guard> guard_;
  Gate gate_;
  std::optional<HttpServer> http_server_;
};

Server::Server(const Config& config, const std::function<void()>& pause)
    : parts_(std::make_unique<Parts>(config, pause)) {}

Server::~Server() = default;

void Server::drain() {
  parts_->drain();
}

std::string Server::url() const {
  return parts_->url();
}

}  // namespace ogham
