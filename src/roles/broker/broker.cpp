#include "roles/broker/broker.h"

#include <algorithm>
#include <utility>

#include "roles/stored_rules.h"

namespace ogham {
namespace {

constexpr Millis kLagMillisMax = 5 * kMillisPerSecond;

}  // namespace

Broker::Presence::Presence(Notices notices, std::string address)
    : folder_(notices.brokers()), address_(std::move(address)) {
  update({});  // Until there is a view, nothing may go.
}

Broker::Broker(std::string address, MetadataStore& metadata, Notices notices, Transport& transport,
               WorkerPool& workers, MemoryBudget& memory, ResultCache* cache, SpillSpace* spill,
               const EventLog* query_log, AdmissionLimits admission)
    : metadata_(metadata),
      notices_(notices),
      transport_(transport),
      workers_(workers),
      memory_(memory),
      cache_(cache),
      spill_(spill),
      query_log_(query_log),
      lookups_(address, metadata, notices),
      presence_(notices, std::move(address)),
      admission_(admission),
      directory_(notices),
      locations_duty_("Broker", [this] { refresh_locations(); }),
      view_duty_("Broker", [this] { run_round(); }) {
  locations_duty_.watch(notices_.historicals());
  locations_duty_.watch(notices_.served());
  locations_duty_.watch(notices_.load_failures());
  locations_duty_.watch(notices_.live());
  locations_duty_.start();
  view_duty_.watch(notices_.changes());
  view_duty_.start();
}

Broker::~Broker() {
  locations_duty_.stop();
  view_duty_.stop();
}

std::shared_ptr<const View> Broker::view() {
  const std::scoped_lock lock(snapshots_mutex_);
  return view_;
}

ClusterFacts Broker::facts(std::shared_ptr<const View> view, const Caller& caller) {
  const std::scoped_lock lock(snapshots_mutex_);
  return {.view = std::move(view),
          .historicals = historicals_,
          .rules = rules_,
          .locations = locations_,
          .directory = directory_,
          .notices = notices_,
          .metadata = metadata_,
          .caller = caller};
}

void Broker::refresh_locations() {
  if (locations_.update_live(notices_.live().list())) view_duty_.wake();
  // The inventory tells of a change only once, so nothing that can fail comes after it.
  const std::vector<LoadFailures> failures = notices_.load_failures().list();
  std::vector<Inventory::Change> changes = inventory_.refresh(notices_);
  locations_.update(inventory_.servers(), std::move(changes), failures);
  publish(historicals_, std::make_shared<const Historicals>(inventory_.servers()));
}

void Broker::run_round() {
  if (!failing_) failing_.emplace();
  try {
    const std::uint64_t revision = locations_.revision();
    refresh_view();
    locations_.note_view_read_after(revision);
  } catch (const Error&) {
    stand_aside_if_left_behind();
    throw;
  }
  failing_.reset();
  std::shared_ptr<const View> oldest;
  while (!(oldest = held_views_.front().lock())) held_views_.pop_front();
  presence_.update({.newest_view = view_->change, .oldest_view = oldest->change});
  publish(rules_, std::make_shared<const RuleBook>(read_rules(metadata_)));
}

// Tasks and drops wait for every Broker, which they must not do for ever.
void Broker::stand_aside_if_left_behind() {
  if (!view_ || failing_->millis() < kLagMillisMax) return;
  const auto is_newer = [this](ChangeId change) { return change > view_->change; };
  if (std::ranges::any_of(notices_.changes().list(), is_newer)) presence_.withdraw();
}

void Broker::refresh_view() {
  const View nothing;
  const View& known = view_ ? *view_ : nothing;
  SegmentChanges changes = metadata_.segments_changed_since(known.change);
  if (view_ && changes.latest == known.change) return;

  auto next = std::make_unique<View>(known.with(std::move(changes)));
  std::shared_ptr<const View> shared(next.release(), [this](const View* released) {
    delete released;
    view_duty_.wake();
  });
  held_views_.push_back(shared);
  publish(view_, std::move(shared));
}

}  // namespace ogham
