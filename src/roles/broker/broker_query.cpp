#include "roles/broker/broker_query.h"

#include <limits>
#include <utility>

#include <boost/scope/defer.hpp>

#include "exec/execute.h"
#include "net/error_reply.h"
#include "plan/partition_filter.h"
#include "roles/broker/gather.h"
#include "roles/broker/scatter.h"

namespace ogham {
namespace {

TableView::Selection select(const TableView& table, const Fragment& fragment) {
  PartitionFilter partitions(fragment);
  return table.select(fragment.intervals, [&](const SegmentRecord& segment) {
    return partitions.may_match(segment.partitioning.get());
  });
}

}  // namespace

BrokerQuery::BrokerQuery(Broker& broker, const QueryOptions& options, std::string_view text)
    : broker_(broker),
      options_(options),
      record_{.options = options, .text = text},
      view_(broker.view()),
      cancellation_(options.timeout),
      entry_(broker.running_queries_, options, text, cancellation_),
      memory_(options.memory_bytes.value_or(std::numeric_limits<std::size_t>::max()),
              "maxMemoryBytes", &broker.memory_),
      context_{.workers = broker.workers_,
               .memory = memory_,
               .cancellation = cancellation_,
               .index_use = options.index_use,
               .spill = broker.spill_},
      missing_(options.allow_partial_results) {}

BrokerQuery::~BrokerQuery() {
  if (record_.nanos > 0) keep_record(record_, broker_.query_log_);
}

void BrokerQuery::work(const std::function<void()>& body, const std::function<bool()>& rewind) {
  const Stopwatch working;
  const boost::scope::defer_guard timing([&] { record_.nanos += working.nanos(); });
  try {
    const Admission::Turn turn(broker_.admission_, options_.priority, cancellation_);
    while (true) {
      try {
        body();
        return;
      } catch (const OutdatedView&) {
        if (!rewind()) throw;
        start_again();
      }
    }
  } catch (const std::exception& exception) {
    record_.failure = as_error(exception);
    throw;
  }
}

std::shared_ptr<const TableSchema> BrokerQuery::find_table(std::string_view name) const {
  options_.caller->check_read(name);
  return view_->find_table(name);
}

std::vector<std::string> BrokerQuery::table_names() const {
  return view_->table_names(*options_.caller);
}

std::shared_ptr<const TableSchema> BrokerQuery::find_system_table(std::string_view name) const {
  return system_table_schema(name, *view_);
}

std::vector<std::string> BrokerQuery::system_table_names() const {
  return ogham::system_table_names();
}

const TableView* BrokerQuery::table(std::string_view datasource) const {
  options_.caller->check_read(datasource);
  const auto found = view_->tables.find(datasource);
  return found == view_->tables.end() ? nullptr : found->second.get();
}

std::unique_ptr<BatchStream> BrokerQuery::run(Plan plan) {
  if (LivePin::is_needed_by(plan)) pin_.emplace(broker_.transport_, context_);
  return execute(std::move(plan), *this, context_);
}

void BrokerQuery::start_again() {
  pin_.reset();
  view_ = broker_.view();
  missing_ = MissingSegments(options_.allow_partial_results);
}

bool BrokerQuery::is_superseded(const SegmentRecord& known) const {
  broker_.view_duty_.wake();  // It may have missed a change, and the query will ask again.
  const std::shared_ptr<const View> newest = broker_.view();
  const SegmentRecord* segment = newest->find(known.id);
  if (segment == nullptr || !is_readable(*segment)) return true;
  return known.is_pending() && (!segment->is_pending() || *segment->fields != *known.fields);
}

std::unique_ptr<Gather> BrokerQuery::dispatch(Fragment fragment) {
  const TableView* segments = table(fragment.datasource);
  ensure(segments != nullptr, "a plan reads an unknown datasource");
  TableView::Selection selection = select(*segments, fragment);
  return gather(std::move(fragment), std::move(selection),
                {.locations = broker_.locations_,
                 .transport = broker_.transport_,
                 .missing = missing_,
                 .context = context_,
                 .is_superseded = std::bind_front(&BrokerQuery::is_superseded, this),
                 .pin = pin_ ? &*pin_ : nullptr,
                 .lookups = lookups_.found()},
                {.to_read = options_.use_cache ? broker_.cache_ : nullptr,
                 .to_fill = options_.populate_cache ? broker_.cache_ : nullptr});
}

std::unique_ptr<BatchStream> BrokerQuery::scan_system_table(const std::string& name,
                                                            std::vector<Field> fields) {
  return read_system_table(name, std::move(fields), broker_.facts(view_, *options_.caller));
}

}  // namespace ogham
