#include "backends/coordination/zookeeper/session.h"

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <netdb.h>
#include <zookeeper/zookeeper.h>

#include "backends/host_and_port.h"
#include "base/error.h"

namespace ogham::zookeeper {
namespace {

constexpr std::uint16_t kUsualPort = 2181;
constexpr auto kStopCheckInterval = std::chrono::milliseconds(50);

/// A request under way. The client calls one of the functions below for it, exactly once.
struct Pending {
  std::promise<Session::Answer> answer;
  std::array<zoo_op_result_t, 2> results{};  // For a transaction.
};

void finish(const void* context, int code, const Stat* stat, Reply reply = {}) {
  const std::unique_ptr<Pending> pending(static_cast<Pending*>(const_cast<void*>(context)));
  if (code == ZOK && stat != nullptr) {
    reply.owner = stat->ephemeralOwner;
    reply.version = stat->version;
  }
  pending->answer.set_value({.code = code, .reply = std::move(reply)});
}

void on_done(int code, const void* context) {
  finish(context, code, nullptr);
}

void on_created(int code, const char* /*path*/, const void* context) {
  finish(context, code, nullptr);
}

void on_container(int code, const char* /*path*/, const Stat* stat, const void* context) {
  finish(context, code, stat);
}

void on_stat(int code, const Stat* stat, const void* context) {
  finish(context, code, stat);
}

void on_value(int code, const char* value, int size, const Stat* stat, const void* context) {
  finish(context, code, stat, {.value = code == ZOK && size > 0 ? std::string(value, size) : ""});
}

void on_children(int code, const String_vector* names, const void* context) {
  Reply reply;
  if (code == ZOK) reply.children.assign(names->data, names->data + names->count);
  finish(context, code, nullptr, std::move(reply));
}

template <typename Send>
Session::Request request(const std::string& path, const Send& send) {
  auto* pending = new Pending;
  Session::Request made = {.path = path, .answer = pending->answer.get_future()};
  if (const int code = send(pending); code != ZOK) finish(pending, code, nullptr);
  return made;
}

/// The client gives up on all hosts if one name does not resolve, so it gets only addresses.
std::string addresses_of(const std::vector<std::string>& hosts) {
  std::set<std::string> addresses;
  for (const std::string& host : hosts) {
    const HostAndPort server = parse_host_and_port(host, kUsualPort);
    const addrinfo hints = {.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(server.host.c_str(), nullptr, &hints, &found) != 0) continue;
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owned(found, freeaddrinfo);
    for (; found != nullptr; found = found->ai_next) {
      std::array<char, NI_MAXHOST> text{};
      getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0,
                  NI_NUMERICHOST);
      addresses.insert(fmt::format("{}:{}", text.data(), server.port));
    }
  }
  if (addresses.empty()) {
    fail(ErrorKind::kUnavailable, "Cannot find the address of ZooKeeper at {}.",
         fmt::to_string(fmt::join(hosts, ", ")));
  }
  return fmt::to_string(fmt::join(addresses, ","));
}

}  // namespace

struct Session::Client {
  Listener listener;
  std::atomic<bool> connected = false;
  std::unique_ptr<zhandle_t, decltype(&zookeeper_close)> handle{nullptr, zookeeper_close};

  static void on_event(zhandle_t* /*handle*/, int type, int state, const char* path, void* self) {
    auto& client = *static_cast<Client*>(self);
    if (type != ZOO_SESSION_EVENT) {
      client.listener.on_change(path);
      return;
    }
    client.connected = state == ZOO_CONNECTED_STATE;
    const bool is_over = state == ZOO_EXPIRED_SESSION_STATE || state == ZOO_AUTH_FAILED_STATE;
    client.listener.on_state(client.connected ? State::kConnected
                                              : (is_over ? State::kExpired : State::kConnecting));
  }

  zhandle_t* get() const { return handle.get(); }
};

Session::Session(ZooKeeperOptions options, Listener listener, std::stop_token stop)
    : options_(std::move(options)),
      stop_(std::move(stop)),
      client_(std::make_unique<Client>(std::move(listener))) {
  static std::once_flag quietened;
  std::call_once(quietened, zoo_set_debug_level, ZOO_LOG_LEVEL_ERROR);
  client_->handle.reset(zookeeper_init2(addresses_of(options_.hosts).c_str(), Client::on_event,
                                        static_cast<int>(options_.session_timeout), nullptr,
                                        client_.get(), ZOO_NO_LOG_CLIENTENV,
                                        [](const char* /*message*/) {}));
  if (!client_->handle) fail(ErrorKind::kUnavailable, "Cannot start ZooKeeper's client.");
  zoo_set_servers_resolution_delay(client_->get(), -1);
}

Session::~Session() = default;

std::int64_t Session::id() const {
  return zoo_client_id(client_->get())->client_id;
}

Millis Session::timeout() const {
  return zoo_recv_timeout(client_->get());
}

void Session::find_servers() {
  zoo_set_servers(client_->get(), addresses_of(options_.hosts).c_str());
}

Session::Request Session::watch(const std::string& path) {
  return request(path, [&](Pending* pending) {
    return zoo_aexists(client_->get(), path.c_str(), 1, on_stat, pending);
  });
}

Session::Request Session::read(const std::string& path) {
  return request(path, [&](Pending* pending) {
    return zoo_aget(client_->get(), path.c_str(), 1, on_value, pending);
  });
}

Session::Request Session::read_children(const std::string& path) {
  return request(path, [&](Pending* pending) {
    return zoo_aget_children(client_->get(), path.c_str(), 1, on_children, pending);
  });
}

Session::Request Session::look(const std::string& path) {
  return request(path, [&](Pending* pending) {
    return zoo_aexists(client_->get(), path.c_str(), 0, on_stat, pending);
  });
}

Session::Request Session::create(const std::string& path, std::string_view value) {
  return request(path, [&](Pending* pending) {
    return zoo_acreate(client_->get(), path.c_str(), value.data(), static_cast<int>(value.size()),
                       &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, on_created, pending);
  });
}

Session::Request Session::create_numbered(const std::string& path) {
  return request(path, [&](Pending* pending) {
    return zoo_acreate(client_->get(), path.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE,
                       ZOO_EPHEMERAL_SEQUENTIAL, on_created, pending);
  });
}

Session::Request Session::take_over(const std::string& path, std::string_view value,
                                    std::int32_t version) {
  return request(path, [&](Pending* pending) {
    std::array<zoo_op_t, 2> steps{};
    zoo_delete_op_init(&steps.front(), path.c_str(), version);
    zoo_create_op_init(&steps.back(), path.c_str(), value.data(), static_cast<int>(value.size()),
                       &ZOO_OPEN_ACL_UNSAFE, ZOO_EPHEMERAL, nullptr, 0);
    return zoo_amulti(client_->get(), steps.size(), steps.data(), pending->results.data(), on_done,
                      pending);
  });
}

Session::Request Session::write(const std::string& path, std::string_view value,
                                std::int32_t version) {
  return request(path, [&](Pending* pending) {
    return zoo_aset(client_->get(), path.c_str(), value.data(), static_cast<int>(value.size()),
                    version, on_stat, pending);
  });
}

Session::Request Session::remove(const std::string& path, std::int32_t version) {
  return request(path, [&](Pending* pending) {
    return zoo_adelete(client_->get(), path.c_str(), version, on_done, pending);
  });
}

Reply Session::wait(Request request) {
  Answer answer = {.code = ZCONNECTIONLOSS};
  while (client_->connected && !stop_.stop_requested()) {
    if (request.answer.wait_for(kStopCheckInterval) == std::future_status::ready) {
      answer = request.answer.get();
      break;
    }
  }
  switch (answer.code) {
    case ZOK:
      return std::move(answer.reply);
    case ZNONODE:
      return {.outcome = Outcome::kAbsent};
    case ZNODEEXISTS:
    case ZBADVERSION:
      return {.outcome = Outcome::kChanged};
    case ZCONNECTIONLOSS:
    case ZOPERATIONTIMEOUT:
    case ZINVALIDSTATE:
    case ZSESSIONEXPIRED:
    case ZSESSIONMOVED:
    case ZCLOSING:
      fail(ErrorKind::kUnavailable, "The connection to ZooKeeper was lost.");
    default:
      fail(ErrorKind::kIo, "ZooKeeper refused a request for {}: {}.", request.path,
           zerror(answer.code));
  }
}

void Session::make_folder(const std::string& path) {
  const auto create_container = [&](Pending* pending) {
    return zoo_acreate2(client_->get(), path.c_str(), "", 0, &ZOO_OPEN_ACL_UNSAFE, ZOO_CONTAINER,
                        on_container, pending);
  };
  while (wait(request(path, create_container)).outcome == Outcome::kAbsent) {
    make_folder(path.substr(0, path.rfind('/')));
  }
}

}  // namespace ogham::zookeeper
