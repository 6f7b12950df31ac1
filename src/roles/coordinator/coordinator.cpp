#include "roles/coordinator/coordinator.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include "backends/log.h"
#include "roles/stored_rules.h"

namespace ogham {
namespace {

constexpr std::chrono::seconds kCatchUpPatience{10};
constexpr ChangeId kRulesEntry = -1;

/// Entries carry the epoch, so that those of a deposed Coordinator are apart from the leader's.
std::string entry_name(const Epoch& epoch, ChangeId publication = 0) {
  return fmt::format("coordinator-{}-{}", epoch.number, publication);
}

LoadQueue queue_of(const ServerState& server, const Epoch& epoch) {
  std::vector<const Order*> orders;
  for (const auto& [id, order] : server.queue | std::views::reverse) orders.push_back(&order);
  std::ranges::stable_sort(orders, {}, &Order::purpose);
  return {.epoch = epoch.number,
          .run = server.notice.run,
          .orders = {std::from_range, orders | std::views::transform(&Order::order)}};
}

}  // namespace

Coordinator::Coordinator(const Epoch& epoch, MetadataStore& metadata, Notices notices,
                         Lifetimes lifetimes)
    : epoch_(epoch),
      metadata_(metadata),
      notices_(notices),
      lifetimes_(lifetimes),
      settings_(read_settings(metadata)),
      state_(settings_.servers, current_time()),
      duty_("Coordinator", [this] { run_round(); }) {
  duty_.watch(notices_.changes());
  duty_.watch(notices_.historicals());
  duty_.watch(notices_.served());
  duty_.watch(notices_.load_failures());
  duty_.watch(notices_.brokers());
  // Nothing is announced yet, so there is nothing to take back if these throw.
  follow_historicals();
  follow_metadata();
  duty_.start_in_background();
}

Coordinator::~Coordinator() {
  duty_.stop();
  for (const ServerState& server : state_.servers()) {
    notices_.load_queues(server.notice.address).remove(entry_name(epoch_));
  }
  report_stuck({});
  notices_.changes().remove(entry_name(epoch_));
  notices_.changes().remove(entry_name(epoch_, kRulesEntry));
}

ClusterSnapshot Coordinator::snapshot() const {
  return {.used = used_.datasources(),
          .rules = rules_,
          .config = settings_.config,
          .state = state_,
          .pins = pins_,
          .lifetimes = lifetimes_,
          .epoch = epoch_.number,
          .change_at_takeover = change_at_takeover_.value_or(0),
          .now = current_time()};
}

void Coordinator::inspect(const std::function<void(const ClusterSnapshot&)>& look) const {
  const std::shared_lock lock(mutex_);
  look(snapshot());
}

void Coordinator::catch_up() {
  std::unique_lock lock(rounds_mutex_);
  const std::uint64_t wanted = rounds_begun_ + 1;
  duty_.wake();
  round_ended_.wait_for(lock, kCatchUpPatience, [&] { return last_round_ended_ >= wanted; });
}

void Coordinator::set_rules(std::string_view datasource, std::span<const Rule> rules) {
  save_rules(metadata_, epoch_, datasource, rules);
  notices_.changes().put(entry_name(epoch_, kRulesEntry), --rule_changes_);
  catch_up();
}

void Coordinator::configure(std::string_view json) {
  const std::scoped_lock lock(configure_mutex_);
  save_dynamic_config(metadata_, epoch_,
                      parse_dynamic_config(json, read_settings(metadata_).config));
  catch_up();
}

void Coordinator::run_round() {
  std::unique_lock lock(rounds_mutex_);
  const std::uint64_t round = ++rounds_begun_;
  lock.unlock();
  coordinate();
  lock.lock();
  last_round_ended_ = round;
  round_ended_.notify_all();
}

// Announcements are read before the metadata store, so that a segment which is served and not known
// as used really is unused.
void Coordinator::coordinate() {
  follow_historicals();
  follow_metadata();
  follow_brokers();
  // A commit whose reply was lost, or a predecessor's last, has not been announced.
  notices_.changes().put(entry_name(epoch_), used_.latest_change());

  const ClusterSnapshot cluster = snapshot();
  const CoordinatorPlan plan = plan_round(cluster);
  book(plan.placement);
  send_queues();
  report_stuck(plan.stuck);
  for (const VisibilityPlan& datasource : plan.visibility) change_visibility(datasource);

  if (std::vector<KnownServer> known = state_.known_servers(); known != settings_.servers) {
    save_known_servers(metadata_, epoch_, known);
    settings_.servers = std::move(known);
  }
  wake_when_lifetimes_end(cluster.now);
}

void Coordinator::follow_historicals() {
  const std::vector<LoadFailures> failures = notices_.load_failures().list();
  const std::vector<Inventory::Change> changes = inventory_.refresh(notices_);
  for (const Inventory::Change& change : changes) {
    if (!inventory_.servers().contains(change.address)) {
      log_warning("The Historical {} is lost, with {} segments.", change.address,
                  change.removed.size());
    }
  }
  const Millis now = current_time();
  const std::scoped_lock lock(mutex_);
  state_.observe(inventory_.servers(), changes, now);
  state_.observe_failures(failures);
  state_.forget_lost(now - lifetimes_.lost_server);
}

void Coordinator::follow_metadata() {
  RuleBook rules = read_rules(metadata_);
  DynamicConfig config = read_settings(metadata_).config;
  SegmentChanges changes = metadata_.segments_changed_since(used_.latest_change());
  std::erase_if(changes.segments, std::mem_fn(&SegmentRecord::is_pending));  // Nothing to load yet.

  const std::scoped_lock lock(mutex_);
  rules_ = std::move(rules);
  settings_.config = std::move(config);
  for (const SegmentRecord& segment : changes.segments) {
    if (!segment.used || segment.cold) pins_.segments[segment.id] = changes.latest;
  }
  used_.apply(std::move(changes));
  if (!change_at_takeover_) change_at_takeover_ = used_.latest_change();
}

void Coordinator::follow_brokers() {
  ChangeId oldest_view = used_.latest_change();
  for (const BrokerNotice& broker : notices_.brokers().list()) {
    oldest_view = std::min(oldest_view, broker.oldest_view);
  }
  const std::scoped_lock lock(mutex_);
  pins_.all = oldest_view < change_at_takeover_;
  std::erase_if(pins_.segments, [&](const auto& pin) { return pin.second <= oldest_view; });
}

void Coordinator::book(const PlacementPlan& placement) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [server, segment] : placement.cancelled) state_.cancel_load(server, segment);
  for (const Order& order : placement.orders) state_.book(order);
}

// Even an empty queue is sent: it tells the Historical of the epoch.
void Coordinator::send_queues() {
  for (const ServerState& server : state_.servers()) {
    const NoticeFolder<LoadQueue> folder = notices_.load_queues(server.notice.address);
    if (server.presence == ServerState::Presence::kGone) {
      folder.remove(entry_name(epoch_));
    } else {
      folder.put(entry_name(epoch_), queue_of(server, epoch_));
    }
  }
}

void Coordinator::change_visibility(const VisibilityPlan& plan) {
  const auto announce = [this](ChangeId change) {
    notices_.changes().put(entry_name(epoch_), change);
  };
  if (!plan.to_cool.empty()) {
    announce(metadata_.set_cold(epoch_, plan.to_cool, true));
    log_info("The rules for {} leave {} more segments out of queries.",
             plan.to_cool.front().datasource, plan.to_cool.size());
  }
  if (!plan.to_warm.empty()) announce(metadata_.set_cold(epoch_, plan.to_warm, false));
  for (const ChangeId publication : plan.loaded_publications) {
    announce(metadata_.make_due(epoch_, publication));
  }
  if (!plan.to_retire.empty()) announce(metadata_.retire(epoch_, plan.to_retire));
}

void Coordinator::report_stuck(const std::map<ChangeId, std::string>& stuck) {
  for (const ChangeId publication : std::exchange(stuck_, {})) {
    if (!stuck.contains(publication)) notices_.stuck().remove(entry_name(epoch_, publication));
  }
  for (const auto& [publication, reason] : stuck) {
    notices_.stuck().put(entry_name(epoch_, publication),
                         {.publication = publication, .reason = reason});
    stuck_.insert(publication);
  }
}

void Coordinator::wake_when_lifetimes_end(Millis planned_at) {
  for (const ServerState& server : state_.servers()) {
    if (server.presence != ServerState::Presence::kLost) continue;
    const Millis last_copy_ends = server.lost_at + lifetimes_.last_copy;
    if (last_copy_ends > planned_at) duty_.wake_within(last_copy_ends - current_time());
    duty_.wake_within(server.lost_at + lifetimes_.lost_server - current_time());
  }
}

}  // namespace ogham
