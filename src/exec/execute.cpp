#include "exec/execute.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "exec/memory_policy.h"
#include "exec/operators/aggregate_rows.h"
#include "exec/operators/hash_join.h"
#include "exec/operators/operators.h"
#include "exec/operators/sort_rows.h"
#include "exec/operators/unnest.h"
#include "exec/operators/window.h"
#include "exec/probe_join.h"
#include "exec/profile.h"
#include "exec/table.h"
#include "plan/estimate.h"
#include "plan/split.h"

namespace ogham {
namespace {

std::vector<Type> types_of(const Plan& plan) {
  std::vector<Type> types(plan.fields.size());
  std::ranges::transform(plan.fields, types.begin(), &Field::type);
  return types;
}

/// How many rows a limit reads at most.
std::optional<std::uint64_t> rows_read_by(const LimitStep& limit) {
  if (!limit.count || *limit.count > std::numeric_limits<std::uint64_t>::max() - limit.offset) {
    return std::nullopt;
  }
  return limit.offset + *limit.count;
}

Batches read_all(std::shared_ptr<BatchStream> stream) {
  while (std::optional<Batch> batch = stream->next()) co_yield std::move(*batch);
}

/// Turns a plan into operators. `reader` is the profile of the operator that will read the one
/// being opened, or null if the query is not being analysed.
class Executor {
 public:
  Executor(Dispatcher& dispatcher, const QueryContext& context)
      : dispatcher_(dispatcher), context_(context) {}

  /// The stream must not outlive this executor.
  Stream open_root(Plan plan, Profile* reader) {
    run_early_steps(plan, reader);
    return open(plan, reader, std::nullopt);
  }

  std::optional<Fragment> reduce(Plan plan) {
    while (std::holds_alternative<ProjectStep>(plan.step)) plan = Plan(std::move(plan.inputs[0]));
    run_early_steps(plan, nullptr);
    return fuse_aggregate(plan.inputs[0], std::get<AggregateStep>(plan.step));
  }

 private:
  /// Runs the shared steps, and the right inputs of joins that may turn out small enough to travel
  /// in a fragment.
  void run_early_steps(Plan& plan, Profile* reader) {
    if (std::holds_alternative<SharedStep>(plan.step)) {
      plan = {.step = ValuesStep{shared_rows(plan, reader)}, .fields = plan.fields};
      return;
    }
    for (Plan& input : plan.inputs) run_early_steps(input, reader);
    if (!std::holds_alternative<JoinStep>(plan.step) || !may_become_probes(plan)) return;

    Plan& right = plan.inputs[1];
    // A scan is cheap to start again, so it is given up as soon as it is too large to travel.
    const Collecting options =
        fuse_scan(right) ? Collecting{.rows_max = kTravellingRowsMax} : Collecting{};
    Table rows =
        collect_some(*open_early(right, "Join input", reader), types_of(right), options, context_);
    // Rows that are given up are made again by the join itself.
    if (!rows.is_whole) return;
    const Table& table = join_inputs_.emplace_back(std::move(rows));
    if (std::optional<Plan> probes = as_probes(plan, table.rows)) {
      plan = std::move(*probes);
    } else {
      right = {.step = ValuesStep{table.rows}, .fields = right.fields};
    }
  }

  Batch shared_rows(Plan& plan, Profile* reader) {
    const SharedStep step = std::get<SharedStep>(plan.step);
    if (!shared_.contains(step)) {
      run_early_steps(plan.inputs[0], reader);
      const Stream rows = open_early(plan.inputs[0], "Shared", reader);
      shared_.emplace(step, collect(*rows, types_of(plan), context_));
    }
    return shared_.at(step).rows;
  }

  Stream open_early(const Plan& plan, const std::string& purpose, Profile* reader) {
    Profile* profile = reader == nullptr ? nullptr : &reader->add_input(purpose, "run first");
    return measure(profile, open(plan, profile, std::nullopt));
  }

  /// Keeping the top rows beats sorting all if they are a small share, but cannot spill.
  bool suits_top_rows(std::uint64_t rows, const Plan& plan) const {
    constexpr std::size_t kBytesPerValue = 128;
    constexpr std::uint64_t kRowsPerTopRowMin = 32;
    if (rows <= kBatchRows || !can_spill(context_)) return true;
    return rows <= estimate_rows(plan) / kRowsPerTopRowMin &&
           rows <= free_memory_bytes(context_) / (kBytesPerValue * plan.fields.size());
  }

  /// `rows_wanted` is how many rows the reader will take at most.
  Stream open(const Plan& plan, Profile* reader, std::optional<std::uint64_t> rows_wanted) {
    if (std::optional<Fragment> fragment = fuse_scan(plan)) {
      std::get<RowsOutput>(fragment->output).limit = rows_wanted;
      return open_fragment(std::move(*fragment), reader);
    }
    const auto* aggregate = std::get_if<AggregateStep>(&plan.step);
    if (aggregate == nullptr) return open_step(plan, reader, rows_wanted);
    if (aggregate->sets.empty()) return open_groups(plan, *aggregate, reader);
    Profile* profile = reader == nullptr ? nullptr : &reader->add_input("Grouping sets", "");
    return measure(profile, stream_of(merge_grouping_sets(open_groups(plan, *aggregate, profile),
                                                          *aggregate, context_)));
  }

  Stream open_groups(const Plan& plan, const AggregateStep& aggregate, Profile* reader) {
    std::optional<Fragment> fragment = fuse_aggregate(plan.inputs[0], aggregate);
    return fragment ? open_fragment(std::move(*fragment), reader)
                    : open_step(plan, reader, std::nullopt);
  }

  Stream open_step(const Plan& plan, Profile* reader, std::optional<std::uint64_t> rows_wanted) {
    Profile* profile = reader == nullptr ? nullptr : &reader->add_input(plan);
    return measure(profile, start_stage(plan, profile, rows_wanted));
  }

  /// The steps that work on each batch alone, and so run on all threads together.
  Stream start_stage(const Plan& plan, Profile* profile, std::optional<std::uint64_t> rows_wanted) {
    const auto input = [&](std::size_t index) {
      return open(plan.inputs[index], profile, std::nullopt);
    };
    if (const auto* filter = std::get_if<FilterStep>(&plan.step)) {
      return filter_rows(input(0), filter->condition, context_);
    }
    if (const auto* project = std::get_if<ProjectStep>(&plan.step)) {
      return project_rows(open(plan.inputs[0], profile, rows_wanted), project->columns, context_);
    }
    if (const auto* join = std::get_if<JoinStep>(&plan.step)) {
      JoinInput left = {.rows = input(0), .types = types_of(plan.inputs[0])};
      JoinInput right = {.rows = input(1), .types = types_of(plan.inputs[1])};
      return join_rows(std::move(left), std::move(right), *join, context_);
    }
    if (const auto* window = std::get_if<WindowStep>(&plan.step)) {
      return window_rows(input(0), types_of(plan.inputs[0]), *window, context_);
    }
    return stream_of(run_step(plan, profile, rows_wanted));
  }

  Batches run_step(const Plan& plan, Profile* profile, std::optional<std::uint64_t> rows_wanted) {
    const auto input = [&](std::size_t index, std::optional<std::uint64_t> wanted = std::nullopt) {
      return open(plan.inputs[index], profile, wanted);
    };
    if (const auto* aggregate = std::get_if<AggregateStep>(&plan.step)) {
      return aggregate_rows(input(0), *aggregate, context_);
    }
    if (const auto* limit = std::get_if<LimitStep>(&plan.step)) {
      return limit_rows(input(0, rows_read_by(*limit)), *limit);
    }
    if (const auto* sort = std::get_if<SortStep>(&plan.step)) {
      if (!rows_wanted || !suits_top_rows(*rows_wanted, plan))
        return sort_rows(input(0), types_of(plan), sort->keys, rows_wanted, context_);
      return top_rows(open_for_top(plan.inputs[0], sort->keys, *rows_wanted, profile), sort->keys,
                      *rows_wanted, context_);
    }
    if (const auto* unnest = std::get_if<UnnestStep>(&plan.step)) {
      return unnest_rows(input(0), unnest->array, context_);
    }
    if (std::holds_alternative<UnionStep>(plan.step)) {
      std::vector<Stream> inputs;
      inputs.reserve(plan.inputs.size());
      for (std::size_t i = 0; i < plan.inputs.size(); ++i) inputs.push_back(input(i, rows_wanted));
      return union_rows(std::move(inputs));
    }
    if (const auto* scan = std::get_if<ScanStep>(&plan.step)) {
      return read_all(dispatcher_.scan_system_table(scan->datasource, plan.fields));
    }
    return in_pieces(std::get<ValuesStep>(plan.step).rows);
  }

  /// At least the first `limit` rows of `plan` by `keys`, in any order.
  Stream open_for_top(const Plan& plan, const std::vector<SortKey>& keys, std::uint64_t limit,
                      Profile* reader) {
    std::optional<Fragment> fragment = fuse_scan(plan);
    if (!fragment) return open(plan, reader, std::nullopt);
    auto& output = std::get<RowsOutput>(fragment->output);
    output.order = keys;
    output.limit = limit;
    return open_fragment(std::move(*fragment), reader);
  }

  Stream open_fragment(Fragment fragment, Profile* reader) {
    if (reader == nullptr) return dispatcher_.dispatch(std::move(fragment));
    const std::shared_ptr<Gather> gather = dispatcher_.dispatch(fragment);
    return reader->add_input(std::move(fragment), gather).measure(stream_of(read_all(gather)));
  }

  static Stream measure(Profile* profile, Stream rows) {
    return profile == nullptr ? std::move(rows) : profile->measure(std::move(rows));
  }

  Dispatcher& dispatcher_;
  QueryContext context_;
  std::vector<Table> join_inputs_;
  std::map<SharedStep, Table> shared_;
};

Batches run_plan(Plan plan, Executor executor) {
  if (!std::holds_alternative<AnalyzeStep>(plan.step)) {
    const Stream rows = executor.open_root(std::move(plan), nullptr);
    while (std::optional<Batch> batch = rows->next()) co_yield std::move(*batch);
    co_return;
  }
  Profile profile;
  const Stream rows = executor.open_root(std::move(plan.inputs[0]), &profile);
  while (rows->next()) {
  }
  co_yield profile.report();
}

}  // namespace

std::unique_ptr<BatchStream> execute(Plan plan, Dispatcher& dispatcher,
                                     const QueryContext& context) {
  return stream_of(run_plan(std::move(plan), Executor(dispatcher, context)));
}

std::optional<Fragment> reduce_to_fragment(Plan aggregate, Dispatcher& dispatcher,
                                           const QueryContext& context) {
  return Executor(dispatcher, context).reduce(std::move(aggregate));
}

}  // namespace ogham
