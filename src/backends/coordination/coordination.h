#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace ogham {

/// A notice board for the roles: small named entries in folders, and watches on the folders.
/// Nothing here outlives the process that wrote it; the metadata store is the truth. Thread-safe.
class Coordination {
 public:
  /// Calls stop once it is destroyed.
  class Watch {
   public:
    virtual ~Watch() = default;
  };

  virtual ~Coordination() = default;

  /// Adds or replaces an entry. A name is any bytes; a value stays well under 1 MiB.
  virtual void put(const std::string& folder, const std::string& name, std::string value) = 0;
  /// Does nothing if there is no such entry.
  virtual void remove(const std::string& folder, const std::string& name) = 0;
  /// The values, in order of name. Throws rather than return some of them.
  virtual std::vector<std::string> list(const std::string& folder) const = 0;

  /// `on_change` is a cue to read the folder again: one call may stand for many changes. It runs
  /// on any thread, and must neither block nor call this object.
  virtual std::unique_ptr<Watch> watch(const std::string& folder,
                                       std::function<void()> on_change) = 0;
};

/// For roles that share one process.
std::unique_ptr<Coordination> make_in_process_coordination();

}  // namespace ogham
