#include "roles/peon/kafka/kafka_task.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ingest/kafka/lane_spec.h"
#include "roles/peon/kafka/lane_link.h"
#include "roles/peon/kafka/lane_reader.h"
#include "roles/peon/realtime/realtime_node.h"

namespace ogham {
namespace {

// A replica that pauses waits for the next heartbeat of the others.
constexpr Millis kHeartbeatMillis = 250;
constexpr Millis kReplicaHeartbeatMillis = 50;

std::string describe(const Positions& positions) {
  const auto word = [](const auto& entry) {
    return fmt::format("{} at {}", KafkaPart::named(entry.first).label(), entry.second);
  };
  return fmt::to_string(fmt::join(positions | std::views::transform(word), ", "));
}

TaskTotals totals_of(const StreamRows& rows) {
  TaskTotals totals = {.counts = rows.counts};
  for (const RejectedRow& row : rows.rejects) {
    if (row.fate == RejectedRow::Fate::kThrownAway) continue;
    totals.problems.push_back({.file = fmt::format("{}, offset {}", row.part, row.position),
                               .line = static_cast<std::uint64_t>(row.line),
                               .cause = row.cause,
                               .input = row.input,
                               .rejected = row.fate == RejectedRow::Fate::kUnparseable});
  }
  return totals;
}

RealtimeOptions node_options(const SupervisorSpec& spec, const TaskContext& context) {
  RealtimeOptions options = {.stream = spec.stream(),
                             .datasource = spec.schema.datasource,
                             .task_id = context.place.task_id,
                             .log = context.log};
  options.age_max = spec.hand_off_period.value_or(options.age_max);
  options.rows_max = spec.total_rows_max.value_or(options.rows_max);
  return options;
}

class KafkaTask {
 public:
  KafkaTask(const TaskBrief& brief, const TaskContext& context, const PeonResources& resources,
            const Cancellation& cancellation)
      : context_(context),
        cancellation_(cancellation),
        pool_(resources.pool),
        lane_(lane_of_task(brief.spec_json)),
        spec_(parse_supervisor_spec(brief.supervisor_json)),
        properties_(resolve_properties(
            spec_.consumer,
            {.variables = resources.access.variables, .read_roots = resources.access.read_roots})),
        node_(resources.realtime(), node_options(spec_, context)),
        link_(context, resources.call_overlord,
              spec_.replicas > 1 ? kReplicaHeartbeatMillis : kHeartbeatMillis) {}

  void run() {
    context_.log(fmt::format("Reading for supervisor {}, in task group {}, into datasource {}.",
                             spec_.id, lane_.group, spec_.schema.datasource));
    std::optional<LaneReader> reader;
    while (const std::optional<SequenceRecord> sequence = current_sequence()) {
      if (!reader) {
        reader.emplace(spec_, spec_.accepted_times(lane_.made_at), properties_, sequence->start,
                       cancellation_);
      }
      read_sequence(*sequence, *reader);
    }
    reader.reset();
    for (auto status = check(); status.unpublished + status.handing_off > 0; status = check()) {
      link_.with_cursor([](LaneCursor&) {});
      link_.await_news();
    }
    if (halt_) throw Error(*halt_);
    context_.log("All rows have been published and handed off.");
  }

 private:
  std::optional<SequenceRecord> current_sequence() {
    std::optional<SequenceRecord> sequence;
    link_.with_cursor([&](const LaneCursor& cursor) {
      if (cursor.current() != nullptr) sequence = *cursor.current();
    });
    return sequence;
  }

  void read_sequence(const SequenceRecord& sequence, LaneReader& reader) {
    context_.log(fmt::format("Sequence {} starts with {}.", sequence.id, describe(sequence.start)));
    node_.open(sequence, spec_.schema.sink);
    if (!halt_) reader.begin(sequence.start);
    for (Step step = next_step(); step != Step::kClose; step = next_step()) {
      if (step == Step::kRead) {
        read_batch(reader);
      } else {
        link_.await_news();
      }
    }
    node_.close();
    link_.with_cursor([&](LaneCursor& cursor) { cursor.advance(); });
  }

  enum class Step : std::uint8_t { kRead, kWait, kClose };

  Step next_step() {
    check();
    // Beyond its time, the task would throw away rows that are not early at all.
    const bool overdue =
        spec_.early_period && current_time() >= lane_.made_at + spec_.task_duration;
    const bool due = overdue || node_.is_due_to_close();
    Step step = Step::kWait;
    bool caught_up = false;
    link_.with_cursor([&](LaneCursor& cursor) {
      const bool is_open = cursor.current()->state == SequenceState::kOpen;
      if (is_open && due) cursor.pause();
      caught_up = cursor.has_reached(link_.front());
      if (cursor.is_complete()) {
        step = Step::kClose;
      } else if (halt_ && !is_open) {
        throw Error(*halt_);  // Another replica has read further.
      } else if (!halt_ && cursor.wants_records()) {
        step = Step::kRead;
      }
    });
    // Queries that turned to a replica that is catching up would see rows vanish.
    if (caught_up && !std::exchange(serving_, true)) node_.start_serving();
    return step == Step::kRead && node_.is_overloaded() ? Step::kWait : step;
  }

  void read_batch(LaneReader& reader) {
    try {
      if (!reader.fetch()) return;
    } catch (const Error& error) {
      cancellation_.check();
      context_.log(fmt::format("Stopping, to publish what has been read: {}", error.what()));
      halt_ = error;
      link_.halt();
      return;
    }
    link_.with_cursor([&](LaneCursor& cursor) {
      if (cursor.wants_records()) reader.take(cursor);
    });
    const std::vector<StreamRows> rows = reader.parse(pool_);
    if (rows.empty()) return;
    context_.patience.insist([&] { node_.commit(node_.prepare(rows)); });
    for (const StreamRows& some : rows) context_.progress.add(totals_of(some));
    context_.progress.check_bad_rows(spec_.bad_rows_max);
  }

  /// Throws if the task must stop.
  RealtimeNode::Status check() {
    cancellation_.check();
    RealtimeNode::Status status = node_.status();
    if (status.failure) throw Error(*status.failure);
    link_.set_trouble(status.trouble);
    return status;
  }

  const TaskContext& context_;
  const Cancellation& cancellation_;
  WorkerPool& pool_;
  LaneSpec lane_;
  SupervisorSpec spec_;
  KafkaProperties properties_;
  RealtimeNode node_;
  LaneLink link_;
  bool serving_ = false;
  std::optional<Error> halt_;  // Why no more can be read.
};

}  // namespace

void run_kafka_task(const TaskBrief& brief, const TaskContext& context,
                    const PeonResources& resources, const Cancellation& cancellation) {
  KafkaTask(brief, context, resources, cancellation).run();
}

}  // namespace ogham
