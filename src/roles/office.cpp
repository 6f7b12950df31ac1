#include "roles/office.h"

#include <algorithm>

#include <fmt/format.h>

#include "backends/log.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

constexpr Millis kEpochCheckMillis = 5 * kMillisPerSecond;

}  // namespace

std::string_view title_of(Leader office) {
  return office == Leader::kOverlord ? "Overlord" : "Coordinator";
}

Leadership::Leadership(Candidate candidate, MetadataStore& metadata, Notices notices,
                       TakeOffice take_office)
    : office_(candidate.office),
      address_(std::move(candidate.address)),
      patience_(candidate.patience),
      metadata_(metadata),
      notices_(notices),
      take_office_(std::move(take_office)),
      duty_(
          fmt::format("candidate for {}", title_of(office_)), [this] { run_round(); },
          kEpochCheckMillis) {
  join_line();
  duty_.watch(notices_.leaders());
  duty_.start();
}

Leadership::~Leadership() {
  duty_.stop();
  step_down();
}

std::shared_ptr<void> Leadership::incumbent() const {
  const std::scoped_lock lock(mutex_);
  return incumbent_;
}

void Leadership::run_round() {
  if (!failing_) failing_.emplace();
  try {
    follow_election(candidacy_->term());
    failing_.reset();
  } catch (const Error&) {
    if (failing_->millis() >= patience_ && has_rival()) {
      log_warning("This {} cannot work, and gives way to another.", title_of(office_));
      step_down();
      join_line();
      failing_.reset();
    }
    throw;
  }
}

bool Leadership::has_rival() const {
  const std::string role = ascii_lower(title_of(office_));
  return std::ranges::any_of(notices_.members().list(), [&](const MemberNotice& member) {
    return member.address != address_ && std::ranges::contains(member.roles, role);
  });
}

void Leadership::join_line() {
  candidacy_.reset();
  candidacy_ =
      notices_.coordination().stand_for(std::string(title_of(office_)), [this] { duty_.wake(); });
}

void Leadership::follow_election(std::optional<std::uint64_t> term) {
  // A candidate that was paused just after winning can begin an epoch when it no longer leads.
  if (term_ && (term != term_ || !metadata_.is_latest(epoch_))) {
    step_down();
    log_warning("This {} no longer leads.", title_of(office_));
  }
  if (term && !term_) step_up(*term);
}

void Leadership::step_up(std::uint64_t term) {
  epoch_ = metadata_.begin_epoch(office_);
  std::shared_ptr<void> role = take_office_(epoch_);
  {
    const std::scoped_lock lock(mutex_);
    incumbent_ = std::move(role);
  }
  term_ = term;
  notices_.leaders().put(notice_name(), {.epoch = epoch_, .address = address_});
  log_info("This {} leads, in epoch {}.", title_of(office_), epoch_.number);
}

void Leadership::step_down() {
  term_.reset();
  notices_.leaders().remove(notice_name());
  std::shared_ptr<void> role;  // Stopped outside the lock.
  const std::scoped_lock lock(mutex_);
  role.swap(incumbent_);
}

std::string Leadership::notice_name() const {
  return fmt::format("{}#{}", title_of(office_), epoch_.number);
}

}  // namespace ogham
