#include "roles/office.h"

#include <fmt/format.h>

#include "backends/log.h"

namespace ogham {
namespace {

constexpr Millis kEpochCheckMillis = 5 * kMillisPerSecond;

}  // namespace

std::string_view title_of(Leader office) {
  return office == Leader::kOverlord ? "Overlord" : "Coordinator";
}

Leadership::Leadership(Leader office, std::string address, MetadataStore& metadata, Notices notices,
                       TakeOffice take_office)
    : office_(office),
      address_(std::move(address)),
      metadata_(metadata),
      notices_(notices),
      take_office_(std::move(take_office)),
      duty_(
          fmt::format("candidate for {}", title_of(office)), [this] { run_round(); },
          kEpochCheckMillis),
      candidacy_(notices.coordination().stand_for(std::string(title_of(office)),
                                                  [this] { duty_.wake(); })) {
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
  const std::optional<std::uint64_t> term = candidacy_->term();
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
