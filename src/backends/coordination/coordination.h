#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

namespace ogham {

/// A notice board for the roles: small named entries in folders, watches on the folders, and
/// elections. An entry is its writer's alone, and goes when that process ends or falls silent; the
/// metadata store is the truth. A folder is like "load-queues/10.0.0.7:8083". Thread-safe.
class Coordination {
 public:
  /// By name. An entry that has not changed keeps its pointer, so readers can skip it.
  using Entries = std::map<std::string, std::shared_ptr<const std::string>>;

  /// Calls stop once it is destroyed.
  class Watch {
   public:
    virtual ~Watch() = default;
  };

  /// A place in the line for an office, given up on destruction.
  class Candidacy {
   public:
    virtual ~Candidacy() = default;

    /// Empty unless this candidate leads, as far as it can know. It never comes back with the
    /// same number after being empty.
    virtual std::optional<std::uint64_t> term() const = 0;
  };

  virtual ~Coordination() = default;

  /// Adds or replaces an entry, even one that an earlier process left. A name is any bytes, and a
  /// value stays under 900 kB. Neither waits for the service nor fails with it: this object keeps
  /// what it is given, and writes it whenever the service lacks it.
  virtual void put(const std::string& folder, const std::string& name, std::string value) = 0;
  /// Takes back what this object has put, if anything. Does not wait either.
  virtual void remove(const std::string& folder, const std::string& name) = 0;

  /// May lag behind changes, this object's too, but not behind a watch's call. Throws kUnavailable
  /// rather than return some of the entries, or any while the service is out of reach.
  virtual Entries list(const std::string& folder) = 0;

  /// `on_change` is a cue to read the folder again: one call may stand for many changes, and one
  /// follows each outage. It runs on any thread, and must neither block nor call this object.
  virtual std::unique_ptr<Watch> watch(const std::string& folder,
                                       std::function<void()> on_change) = 0;

  /// Stands for an office until the result is destroyed, through any outage. `on_change` is a cue
  /// to ask for the term again, under the same rules as a watch's.
  virtual std::unique_ptr<Candidacy> stand_for(const std::string& office,
                                               std::function<void()> on_change) = 0;
};

/// For roles that share one process.
std::unique_ptr<Coordination> make_in_process_coordination();

}  // namespace ogham
