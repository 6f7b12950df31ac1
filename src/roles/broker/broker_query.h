#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "exec/dispatcher.h"
#include "roles/broker/broker.h"
#include "roles/broker/live_pin.h"
#include "roles/broker/missing_segments.h"
#include "roles/broker/query_options.h"
#include "roles/broker/query_record.h"

namespace ogham {

/// One query, from planning to its last row. For one thread.
class BrokerQuery final : public Catalog, private Dispatcher {
 public:
  /// `options` and `text`, which is only for listing it, outlive the query. Its time counts from
  /// now.
  BrokerQuery(Broker& broker, const QueryOptions& options, std::string_view text);
  ~BrokerQuery() override;

  std::shared_ptr<const TableSchema> find_table(std::string_view name) const override;
  std::vector<std::string> table_names() const override;
  std::shared_ptr<const TableSchema> find_system_table(std::string_view name) const override;
  std::vector<std::string> system_table_names() const override;
  std::shared_ptr<const Lookup> find_lookup(std::string_view name) const override {
    return lookups_.find(name);
  }
  std::vector<std::string> lookup_names() const override { return lookups_.names(); }

  /// Null if there is none. Like find_table(), it throws kForbidden if the caller may not read it.
  const TableView* table(std::string_view datasource) const;

  /// All planning and reading of rows is done in the `body` of such calls, which wait for their
  /// turn and keep the query's record. After an OutdatedView, `rewind` drops the query's stream and
  /// output, or gives false if it is too late. `body` then runs again, on the newest view.
  void work(const std::function<void()>& body, const std::function<bool()>& rewind);

  /// The stream must not outlive this query.
  std::unique_ptr<BatchStream> run(Plan plan);

  /// Any thread may use this one.
  Cancellation& cancellation() { return cancellation_; }
  MissingSegments& missing_segments() { return missing_; }

 private:
  std::unique_ptr<Gather> dispatch(Fragment fragment) override;
  std::unique_ptr<BatchStream> scan_system_table(const std::string& name,
                                                 std::vector<Field> fields) override;
  void start_again();
  bool is_superseded(const SegmentRecord& known) const;

  Broker& broker_;
  const QueryOptions& options_;
  QueryRecord record_;
  std::shared_ptr<const View> view_;
  mutable PinnedLookups lookups_{broker_.lookups().current()};
  Cancellation cancellation_;
  RunningQueries::Entry entry_;
  MemoryBudget memory_;
  QueryContext context_;
  MissingSegments missing_;
  std::optional<LivePin> pin_;
};

}  // namespace ogham
