#include "cli/embedded_server.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include <fmt/format.h>
#include <sys/file.h>

#include "backends/storage/local_files.h"
#include "net/http_server.h"
#include "protocol/internal_routes.h"
#include "roles/broker/query_routes.h"
#include "roles/coordinator/coordinator.h"
#include "roles/historical/historical.h"
#include "roles/middle_manager/middle_manager.h"
#include "roles/overlord/task_routes.h"
#include "roles/peon/peon.h"
#include "roles/random_id.h"
#include "roles/router/router.h"

namespace ogham {
namespace {

/// The system releases the lock however the process ends.
File lock_data_dir(const std::string& folder) {
  make_folders(folder);
  File lock = File::create(folder + "/ogham.lock");
  if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) fail_io("lock", lock.path());
  fail(ErrorKind::kConflict,
       "Another Ogham server is using {}. Stop it, or choose another folder with --data-dir.",
       folder);
}

std::string emptied(std::string folder) {
  remove_path(folder);
  return folder;
}

/// Each task can use every core and half of the memory, so more at once would gain little.
std::uint32_t task_slots(std::size_t threads) {
  return std::clamp<std::size_t>(threads / 4, 2, 4);
}

}  // namespace

// Members start in this order and stop in the reverse, so each may use those above it.
class EmbeddedServer::Parts {
 public:
  explicit Parts(ServerConfig config) : config_(std::move(config)) {
    services_.address = address_;
    services_.overlord = &overlord_;
    services_.data_servers[address_] = &historical_;
    middle_manager_.emplace(address_, task_slots(config_.threads), notices_,
                            thread_peons({.transport = *transport_,
                                          .storage = *storage_,
                                          .uploads = uploads_,
                                          .pool = workers_,
                                          .memory = memory_,
                                          .scratch_folder = scratch_folder_,
                                          .read_roots = config_.read_roots}));
    services_.workers[address_] = &*middle_manager_;
    http_server_.emplace(listener_, router_);
  }

  ~Parts() { broker_.running_queries().close(); }

  const std::string& address() const { return address_; }

 private:
  std::string path(std::string_view name) const {
    return fmt::format("{}/{}", config_.data_dir, name);
  }

  ServerConfig config_;
  File lock_ = lock_data_dir(config_.data_dir);
  Listener listener_{config_.port};
  std::string address_ = fmt::format("127.0.0.1:{}", listener_.port());
  WorkerPool workers_{config_.threads};
  MemoryBudget memory_{config_.memory_bytes, "--memory"};

  MetadataStore metadata_{open_sqlite(path("metadata.sqlite"))};
  std::unique_ptr<DeepStorage> storage_ =
      open_folder_storage(path("deep-storage"), FolderTransfer::kLink);
  std::string scratch_folder_ = emptied(path("ogham-scratch"));
  Uploads uploads_{*storage_, scratch_folder_};
  std::unique_ptr<Coordination> coordination_ = make_in_process_coordination();
  Notices notices_{*coordination_};
  LocalServices services_;
  LocalServices no_services_;
  std::unique_ptr<Transport> transport_ = make_network_transport(
      config_.serialise_calls ? no_services_ : services_, [this] { return address_; });

  Historical historical_{{.address = address_,
                          .tier = std::string(kDefaultTier),
                          .capacity_bytes = std::filesystem::space(config_.data_dir).capacity},
                         {path("segment-cache"), *storage_},
                         notices_,
                         memory_};
  Broker broker_{address_, metadata_, notices_, *transport_, workers_, memory_};
  Coordinator coordinator_{metadata_.begin_epoch(Leader::kCoordinator), metadata_, notices_, {}};
  Overlord overlord_{metadata_.begin_epoch(Leader::kOverlord), metadata_, notices_, *transport_,
                     uploads_};
  std::optional<MiddleManager> middle_manager_;

  Routes broker_routes_ = broker_routes(broker_);
  Routes overlord_routes_ = overlord_routes(overlord_, metadata_, uploads_);
  Routes internal_routes_ = internal_routes(services_, workers_, memory_);
  Router router_{broker_routes_, overlord_routes_, internal_routes_, memory_, OGHAM_VERSION};
  std::optional<HttpServer> http_server_;
};

EmbeddedServer::EmbeddedServer(const ServerConfig& config)
    : parts_(std::make_unique<Parts>(config)) {}

EmbeddedServer::~EmbeddedServer() = default;

std::string EmbeddedServer::url() const {
  return "http://" + parts_->address();
}

}  // namespace ogham
