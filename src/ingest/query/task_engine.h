#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "exec/dispatcher.h"
#include "exec/fragment_runner.h"
#include "exec/spill/spill_space.h"
#include "exec/stream.h"
#include "ingest/batch_task.h"
#include "ingest/query/task_catalog.h"

namespace ogham {

/// Runs a task's plans in its own process. It fetches the segments that a fragment needs one at a
/// time, so it needs neither a Broker nor room for a whole datasource.
class TaskEngine final : public Dispatcher {
 public:
  /// The environment must outlive this, and this the streams that it gives.
  explicit TaskEngine(const TaskEnvironment& environment);

  const QueryContext& context() const { return context_; }

  /// Lets plans read the EXTERN tables of `catalog`, whose bad rows count in `progress`.
  void read_external_tables(const TaskCatalog& catalog, TaskProgress& progress,
                            std::uint64_t bad_rows_max);

  Stream run(Plan plan);
  /// The rows that a fragment without order or aggregates yields from one segment.
  Batches scan(Fragment fragment, SegmentRecord segment, Interval interval);

  std::unique_ptr<Gather> dispatch(Fragment fragment) override;
  Stream scan_system_table(const std::string& name, std::vector<Field> fields) override;

 private:
  Batches answer(Fragment fragment);
  Batches read_external(const ExternalTable& table, std::vector<Field> fields);

  const TaskEnvironment& environment_;
  SpillSpace spill_;
  QueryContext context_;
  FragmentRunner runner_;
  const TaskCatalog* catalog_ = nullptr;
  TaskProgress* progress_ = nullptr;
  std::uint64_t bad_rows_max_ = 0;
};

/// The fragment that yields these columns of every row.
Fragment select_all(std::string datasource, std::span<const Field> fields);

}  // namespace ogham
