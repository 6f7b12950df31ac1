#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "backends/coordination/zookeeper.h"

namespace ogham::zookeeper {

enum class State : std::uint8_t { kConnecting, kConnected, kExpired };

enum class Outcome : std::uint8_t {
  kDone,
  kAbsent,   // The node is, or for a creation its parent.
  kChanged,  // The node exists already, or has another version than was expected.
};

struct Reply {
  Outcome outcome = Outcome::kDone;
  std::int64_t owner = 0;  // A session's id.
  std::int32_t version = 0;
  std::string value;
  std::vector<std::string> children;
};

/// One session of Apache's C client. Requests return at once, so that many can be under way, and
/// the server carries them out in order. For one thread at a time.
class Session {
 public:
  /// Called on the client's thread. A change is reported before any reply that shows it.
  struct Listener {
    std::function<void(State)> on_state;
    /// A watched node was created, changed or deleted, or gained or lost a child.
    std::function<void(std::string_view path)> on_change;
  };

  struct Answer {
    int code = 0;
    Reply reply;
  };

  struct Request {
    std::string path;
    std::future<Answer> answer;
  };

  /// Connects in the background. Throws kUnavailable if no host's name resolves.
  Session(ZooKeeperOptions options, Listener listener, std::stop_token stop);
  /// Deletes the session's nodes, if the server can be reached.
  ~Session();

  /// These two are known once it has connected.
  std::int64_t id() const;
  Millis timeout() const;

  /// Looks the hosts' names up again, for they may have moved.
  void find_servers();

  /// Each of these watches the node for one change; only watch() does so if it is absent.
  Request watch(const std::string& path);
  Request read(const std::string& path);
  Request read_children(const std::string& path);

  Request look(const std::string& path);

  /// These make nodes that go with the session. The second appends a rising number to the name.
  Request create(const std::string& path, std::string_view value);
  Request create_numbered(const std::string& path);
  /// Puts a node of this session in the place of another's, with no moment between the two.
  Request take_over(const std::string& path, std::string_view value, std::int32_t version);
  Request write(const std::string& path, std::string_view value, std::int32_t version);
  Request remove(const std::string& path, std::int32_t version = -1);

  /// Throws kUnavailable if the connection is lost, after which the outcome is unknown, and kIo
  /// if the server refuses.
  Reply wait(Request request);

  /// Creates a node and any above it, which the server deletes some time after their last child.
  void make_folder(const std::string& path);

 private:
  struct Client;

  ZooKeeperOptions options_;
  std::stop_token stop_;
  std::unique_ptr<Client> client_;
};

}  // namespace ogham::zookeeper
