#include "backends/metadata/stream_store.h"

#include <map>
#include <random>
#include <ranges>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "backends/metadata/used_segments.h"
#include "backends/under_test.h"
#include "base/error.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Millis kChunk = 10;

Field time_field() {
  return {.name = "__time", .type = kTimestampType};
}

Interval chunk_of(Millis time) {
  return {.start = time / kChunk * kChunk, .end = (time / kChunk * kChunk) + kChunk};
}

struct Streams : testing::Test {
  Streams() { streams.add_stream(epoch, "s", "t", "log"); }

  SequenceId begin(const Positions& start, const std::string& lane = "lane") {
    return streams
        .begin_sequence(epoch, {.stream = "s", .lane = lane, .number = ++begun, .start = start})
        .id;
  }

  SlotGrants allocate(SequenceId id, Millis time, const std::vector<Field>& fields = {time_field()},
                      std::uint32_t metrics = 0) {
    const std::vector<SlotWish> wishes = {{.time = time, .preferred = chunk_of(time)}};
    return streams.allocate(epoch, id, wishes, fields, metrics);
  }

  SequenceRecord publish(SequenceId id, std::uint32_t slots, const std::string& attempt = "") {
    SequenceOutput output = {.counts = {.processed = slots}};
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      output.files.push_back({.slot = slot,
                              .file = {.key = fmt::format("{}/{}{}", id, slot, attempt)},
                              .rows = 1,
                              .fields = {time_field()}});
    }
    return streams.publish_sequence(epoch, id, output);
  }

  TaskRecord start_task() {
    const std::string id = std::to_string(++begun);
    store.add_task(epoch, {.id = id, .type = "index", .datasource = "t"}, "{}");
    return store.start_task(epoch, id, "worker", "run");
  }

  /// One new chunk: a replacement if it has a core, and otherwise an append.
  ChangeId publish_task(const TaskRecord& task, Interval chunk, std::uint32_t core_partitions) {
    const std::vector<SegmentRecord> segments = {
        {.id = {.datasource = "t", .interval = chunk, .version = task.version},
         .core_partitions = core_partitions,
         .file = StoredFile{.key = "batch"},
         .fields = std::make_shared<const std::vector<Field>>(1, time_field())}};
    return store.publish(epoch, task.id, segments, "{}").publication;
  }

  /// What a Broker that has followed every change would read: files' keys, or what they will be.
  std::multiset<std::string> visible() {
    used.refresh(store);
    std::vector<SegmentRecord> shown;
    std::vector<TimelineEntry> entries;
    for (const auto& segments : used.datasources() | std::views::values) {
      for (const SegmentRecord& segment : segments | std::views::values) {
        if (!segment.is_shown()) continue;
        shown.push_back(segment);
        entries.push_back(segment.timeline_entry());
      }
    }
    std::multiset<std::string> keys;
    const Timeline timeline(entries);
    for (const Timeline::Span& span : timeline.lookup(kEternity)) {
      for (const std::uint32_t entry : span.entries) {
        const SegmentRecord& segment = shown[entry];
        keys.insert(segment.file ? segment.file->key
                                 : fmt::format("{}/{}", segment.live.sequence, segment.live.slot));
      }
    }
    return keys;
  }

  MetadataStore store{new_database()()};
  StreamStore streams{store};
  Epoch epoch = store.begin_epoch(Leader::kOverlord);
  UsedSegments used;
  std::int64_t begun = 0;
};

TEST_F(Streams, PutNoPositionInTwoSequencesAndPassOverNone) {
  const SequenceId first = begin({{"a", 5}, {"b", 0}});
  EXPECT_THAT([&] { begin({{"a", 5}}, "other"); }, throws(ErrorKind::kConflict));
  EXPECT_THAT([&] { streams.close_sequence(epoch, first, {{"a", 9}}); },
              throws(ErrorKind::kInvalidInput));
  const Positions end = {{"a", 9}, {"b", 0}};
  streams.close_sequence(epoch, first, end);
  EXPECT_EQ(streams.close_sequence(epoch, first, {{"a", 20}, {"b", 1}}).end, end);

  for (const std::int64_t wrong : {5, 8, 10}) {
    EXPECT_THAT([&] { begin({{"a", wrong}}); }, throws(ErrorKind::kConflict));
  }
  const SequenceId second = begin({{"a", 9}});
  streams.close_sequence(epoch, second, {{"a", 12}});
  EXPECT_THAT([&] { publish(second, 0); }, throws(ErrorKind::kUnavailable));
  publish(first, 0);
  publish(second, 0);
  EXPECT_EQ(streams.streams().at(0).positions, (Positions{{"a", 12}, {"b", 0}}));
}

TEST_F(Streams, PublishTheFirstReplicasFilesOnce) {
  const SequenceId id = begin({{"a", 0}});
  EXPECT_THAT(allocate(id, 3).slots, SizeIs(1));
  EXPECT_THAT(allocate(id, 7).slots, SizeIs(1));
  EXPECT_THAT(allocate(id, 25).slots, SizeIs(2));
  EXPECT_THAT(visible(), ElementsAre("1/0", "1/1"));
  streams.close_sequence(epoch, id, {{"a", 2}});

  const ChangeId publication = publish(id, 1, "first").publication;
  EXPECT_EQ(publish(id, 1, "second").publication, publication);
  EXPECT_THAT(streams.published_keys(id), ElementsAre("1/0first"));
  EXPECT_THAT(visible(), ElementsAre("1/0first"));
  EXPECT_EQ(streams.streams().at(0).counts.processed, 1);
  EXPECT_THAT(allocate(id, 3).slots, SizeIs(2));

  EXPECT_FALSE(streams.hand_off_progress(id).since);
  const ChangeId loaded = store.make_due(epoch, publication);
  EXPECT_EQ(streams.hand_off_progress(id).since, loaded);
  EXPECT_EQ(streams.hand_off_progress(id).unloaded_rows, 0);
  store.retire(epoch, std::vector{store.used_segments("t").at(0).id});
  EXPECT_EQ(streams.hand_off_progress(id).unloaded_rows, 1);
}

TEST_F(Streams, ShowBrokersEachNewColumnAndWiderType) {
  const SequenceId id = begin({{"a", 0}});
  const Field count = {.name = "count", .type = kLongType};
  const ChangeId first = allocate(id, 0, {time_field(), {"n", kLongType}, count}, 1).change;
  EXPECT_EQ(allocate(id, 0, {time_field(), count}, 1).change, first);
  allocate(id, 0, {time_field(), {"m", kStringType}, {"n", kDoubleType}, count}, 1);

  const SegmentRecord pending = store.segments_changed_since(first).segments.at(0);
  EXPECT_THAT(*pending.fields,
              ElementsAre(time_field(), Field{"n", kDoubleType}, Field{"m", kStringType}, count));
  EXPECT_EQ(pending.metrics, 1);
}

TEST_F(Streams, AbandonWhateverFollowsAnAbandonedSequence) {
  const SequenceId first = begin({{"a", 0}});
  const SequenceId apart = begin({{"b", 0}}, "other");
  streams.close_sequence(epoch, first, {{"a", 4}});
  const SequenceId second = begin({{"a", 4}});
  for (const SequenceId id : {first, apart, second}) allocate(id, 0);

  streams.abandon_sequence(epoch, first);
  EXPECT_THAT(visible(), ElementsAre("2/0"));
  EXPECT_THAT([&] { publish(first, 1); }, throws(ErrorKind::kConflict));
  EXPECT_THAT([&] { allocate(second, 15); }, throws(ErrorKind::kConflict));
  begin({{"a", 0}});

  streams.rewrite_stream(epoch, "s", [](StreamRecord& stream) { stream.state = "kept"; });
  EXPECT_THAT(streams.unpublished_sequences("s"), SizeIs(2));
  streams.rewrite_stream(epoch, "s", [](StreamRecord& stream) { stream.owner = "another"; });
  EXPECT_THAT(streams.unpublished_sequences("s"), IsEmpty());
  EXPECT_THAT(visible(), IsEmpty());
}

TEST_F(Streams, RefuseATaskWhoseChunksDoNotFitTheirs) {
  const TaskRecord finer_replace = start_task();
  const TaskRecord coarser_append = start_task();
  allocate(begin({{"a", 0}}), 3);
  EXPECT_THAT([&] { publish_task(finer_replace, {0, 5}, 1); }, throws(ErrorKind::kConflict));
  EXPECT_THAT([&] { publish_task(coarser_append, {0, 20}, 0); }, throws(ErrorKind::kConflict));
  store.make_due(epoch, publish_task(start_task(), {0, 20}, 1));
  EXPECT_THAT(visible(), ElementsAre("1/0", "batch"));
}

TEST_F(Streams, ShareAChunkWithAnAppendThatBeganBeforeThem) {
  const TaskRecord append = start_task();
  allocate(begin({{"a", 0}}), 3);
  store.make_due(epoch, publish_task(append, {0, 5}, 0));
  EXPECT_THAT(visible(), ElementsAre("1/0", "batch"));
}

/// Takes random steps of a stream and of one replacement after another.
struct Race : Streams {
  void step_stream() {
    const std::size_t slots_before = slots[open].size();
    switch (random() % 3) {
      case 0:
        slots[open] = allocate(open, static_cast<Millis>(random() % (3 * kChunk))).slots;
        if (slots[open].size() > slots_before) {
          expected[fmt::format("{}/{}", open, slots_before)] = {open, slots[open].back().rows};
        }
        break;
      case 1:
        streams.close_sequence(epoch, open, {{"a", open}});
        open = begin({{"a", open}});
        break;
      default:
        if (published + 1 == open) break;
        ++published;
        publish(published, slots[published].size());
    }
  }

  void step_task() {
    if (!task) {
      task = start_task();
      published_before_task = published;
      chunk = chunk_of(static_cast<Millis>(random() % (3 * kChunk)));
    } else if (publication == 0) {
      publication = publish_task(*task, chunk, 1);
    } else {
      end_task(*task);
      task.reset();
      publication = 0;
    }
  }

  void end_task(const TaskRecord& ending) {
    if (random() % 3 == 0) {
      store.fail_task(epoch, ending.id, "withdrawn");
      return;
    }
    store.make_due(epoch, publication);
    std::erase_if(expected, [&](const auto& entry) {
      return entry.second.first <= published_before_task && entry.second.second == chunk;
    });
  }

  std::mt19937 random{29};
  SequenceId open = begin({{"a", 0}});
  SequenceId published = 0;
  std::map<SequenceId, std::vector<Slot>> slots;
  std::map<std::string, std::pair<SequenceId, Interval>> expected;  // By key.

  std::optional<TaskRecord> task;
  SequenceId published_before_task = 0;
  Interval chunk;
  ChangeId publication = 0;
};

TEST_F(Race, AReplacementHidesOnlyWhatWasPublishedBeforeItBegan) {
  for (int step = 0; step < 300; ++step) {
    if (random() % 4 == 0) {
      step_task();
    } else {
      step_stream();
    }
    std::multiset<std::string> streamed = visible();
    streamed.erase("batch");
    ASSERT_EQ(streamed, (std::multiset<std::string>(std::from_range, expected | std::views::keys)))
        << "at step " << step;
  }
}

TEST_F(Streams, KeepTheLatestRejectedRowsOnceEach) {
  std::vector<RejectedRow> rows;
  rows.reserve(StreamStore::kRejectedRowsKept);
  for (std::size_t position = 0; position < StreamStore::kRejectedRowsKept; ++position) {
    rows.push_back({.part = std::string(300, 'p'), .position = static_cast<int>(position)});
  }
  streams.add_rejected_rows(epoch, "s", rows);
  rows = {rows.back(), {.part = "q", .cause = "why", .input = std::string("\xff\0", 2)}};
  streams.add_rejected_rows(epoch, "s", rows);

  const std::vector<RejectedRow> kept = streams.rejected_rows();
  ASSERT_THAT(kept, SizeIs(StreamStore::kRejectedRowsKept));
  EXPECT_EQ(kept.front().position, 1);
  EXPECT_EQ(kept.back().datasource, "t");
  EXPECT_EQ(kept.back().input, rows.back().input);
}

}  // namespace
}  // namespace ogham
