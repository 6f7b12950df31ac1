#include "roles/broker/broker.h"

#include <limits>
#include <utility>

#include "exec/execute.h"

namespace ogham {

Broker::Broker(std::string name, MetadataStore& metadata, Notices notices, Transport& transport,
               WorkerPool& workers, MemoryBudget& memory)
    : name_(std::move(name)),
      metadata_(metadata),
      notices_(notices),
      transport_(transport),
      workers_(workers),
      memory_(memory),
      locations_duty_(
          "Broker",
          [this] { locations_.update(notices_.served().list(), notices_.load_failures().list()); }),
      view_duty_("Broker", [this] { run_round(); }) {
  notices_.brokers().put(name_, {});  // Holds back drops until there is a view.
  locations_duty_.watch(notices_.served());
  locations_duty_.watch(notices_.load_failures());
  locations_duty_.start();
  view_duty_.watch(notices_.changes());
  view_duty_.start();
}

Broker::~Broker() {
  view_duty_.stop();
}

std::shared_ptr<const View> Broker::view() {
  const std::scoped_lock lock(view_mutex_);
  return view_;
}

void Broker::run_round() {
  refresh_view();
  std::shared_ptr<const View> oldest;
  while (!(oldest = held_views_.front().lock())) held_views_.pop_front();
  notices_.brokers().put(name_, {.newest_view = view_->change, .oldest_view = oldest->change});
}

void Broker::refresh_view() {
  const std::set<std::string> changed = used_.refresh(metadata_);
  if (view_ && view_->change == used_.latest_change()) return;

  auto next = view_ ? std::make_unique<View>(*view_) : std::make_unique<View>();
  next->change = used_.latest_change();
  for (const std::string& datasource : changed) {
    next->tables.erase(datasource);
    const auto used = used_.datasources().find(datasource);
    if (used == used_.datasources().end()) continue;
    auto table = std::make_shared<const TableView>(used->second);
    if (table->schema()) next->tables.emplace(datasource, std::move(table));
  }
  std::shared_ptr<const View> shared(next.release(), [this](const View* released) {
    delete released;
    view_duty_.wake();
  });
  held_views_.push_back(shared);
  const std::scoped_lock lock(view_mutex_);
  view_.swap(shared);
}

BrokerQuery::BrokerQuery(Broker& broker, const QueryOptions& options)
    : broker_(broker),
      view_(broker.view()),
      cancellation_(options.timeout),
      entry_(broker.running_queries_, options.id, cancellation_),
      memory_(options.memory_bytes.value_or(std::numeric_limits<std::size_t>::max()),
              "maxMemoryBytes", &broker.memory_),
      context_{.workers = broker.workers_,
               .memory = memory_,
               .cancellation = cancellation_,
               .index_use = options.index_use} {}

std::unique_ptr<BatchStream> BrokerQuery::run(Plan plan) {
  return execute(std::move(plan), *this, context_);
}

Dispatch BrokerQuery::dispatch(Fragment fragment) {
  auto [slices, pruned] = view_->tables.at(fragment.datasource)->select(fragment.intervals);
  auto assignments = broker_.locations_.assign(std::move(slices), cancellation_);
  fragment.finishes_aggregates =
      assignments.size() == 1 && std::holds_alternative<AggregateStep>(fragment.output);

  Dispatch sent = {.aggregates_finished = fragment.finishes_aggregates, .segments_pruned = pruned};
  for (auto& [server, share] : assignments) {
    sent.streams.push_back(broker_.transport_.run_fragment(
        server, {.fragment = fragment, .slices = std::move(share)}, context_));
  }
  return sent;
}

}  // namespace ogham
