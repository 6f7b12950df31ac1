#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "backends/storage/hdfs.h"
#include "net/http_client.h"

namespace ogham {

/// Carries requests to the active NameNode, and on to the DataNode that it names. Each call makes
/// one attempt. It throws kNotFound for an unknown path, kUnavailable if waiting may help, and
/// otherwise kIo. Thread-safe.
class WebHdfs {
 public:
  explicit WebHdfs(HdfsOptions options);

  /// Returns the reply's body. `operation` is like "DELETE&recursive=false".
  std::string ask(const std::string& method, const std::string& key, std::string_view operation);

  /// Sends `call`, whose path is filled in here, to a DataNode. `failed_host` is avoided, and is
  /// set for the next attempt if this one fails there.
  void transfer(HttpCall call, const std::string& key, std::string_view operation,
                std::string& failed_host);

  /// Where the key lies in the file system.
  std::string path_of(const std::string& key) const;

 private:
  /// Returns a success or a redirect.
  HttpReply ask_name_nodes(HttpCall call, const std::string& key, std::string_view operation);
  void check(const HttpReply& reply, const std::string& key) const;

  HdfsOptions options_;
  std::atomic<std::size_t> active_ = 0;
};

struct RemoteException {
  std::string name;  // Empty if the reply is not WebHDFS's.
  std::string message;
};

RemoteException exception_in(const HttpReply& reply);

/// Whether a NameNode may send a client to this URL.
bool is_allowed_redirect(const HdfsOptions& options, std::string_view url);

}  // namespace ogham
