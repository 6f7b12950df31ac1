#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "backends/metadata/metadata_store.h"
#include "base/stopwatch.h"
#include "protocol/notices.h"
#include "roles/duty.h"

namespace ogham {

/// "Coordinator" or "Overlord".
std::string_view title_of(Leader office);

struct Candidate {
  Leader office = Leader::kOverlord;
  std::string address;
  /// How long it keeps another candidate waiting while it cannot use the metadata store.
  Millis patience = 0;
};

/// Stands for an office, and keeps a role alive for as long as this process holds it. Each term has
/// a new role and a new epoch: the election says who should lead, and the epoch stops whoever is
/// wrong about that. Thread-safe.
class Leadership {
 public:
  /// May throw, and is then tried again.
  using TakeOffice = std::function<std::shared_ptr<void>(const Epoch&)>;

  /// If the election is won at once, the role exists by the end of construction, or its error
  /// reaches the caller.
  Leadership(Candidate candidate, MetadataStore& metadata, Notices notices, TakeOffice take_office);
  ~Leadership();

  /// Null unless this process leads. A role that is held outlives its term, but changes nothing.
  std::shared_ptr<void> incumbent() const;

 private:
  void run_round();
  void follow_election(std::optional<std::uint64_t> term);
  bool has_rival() const;
  void join_line();
  void step_up(std::uint64_t term);
  void step_down();
  std::string notice_name() const;

  Leader office_;
  std::string address_;
  Millis patience_;
  MetadataStore& metadata_;
  Notices notices_;
  TakeOffice take_office_;

  std::optional<std::uint64_t> term_;
  Epoch epoch_;
  std::optional<Stopwatch> failing_;
  mutable std::mutex mutex_;
  std::shared_ptr<void> incumbent_;

  Duty duty_;
  std::unique_ptr<Coordination::Candidacy> candidacy_;
};

/// Leadership of a role of a known type.
template <typename Role>
class Office {
 public:
  Office(Candidate candidate, MetadataStore& metadata, Notices notices,
         std::function<std::shared_ptr<Role>(const Epoch&)> take_office)
      : leadership_(std::move(candidate), metadata, notices, std::move(take_office)) {}

  std::shared_ptr<Role> incumbent() const {
    return std::static_pointer_cast<Role>(leadership_.incumbent());
  }

 private:
  Leadership leadership_;
};

}  // namespace ogham
