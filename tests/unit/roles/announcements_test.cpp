#include <thread>

#include <gmock/gmock.h>

#include "backends/storage/local_files.h"
#include "roles/historical/segment_loader.h"
#include "roles/inventory.h"
#include "roles/office.h"

namespace ogham {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

SegmentId segment(Millis day) {
  return {.datasource = "t", .interval = {day, day + 1}};
}

template <typename Condition>
void wait_until(const Condition& condition) {
  while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

struct Announcements : testing::Test {
  void announce(Announcer& announcer, const std::string& run) const {
    notices.historicals().put("h",
                              {.address = "h", .run = run, .page_revisions = announcer.flush()});
  }

  std::unique_ptr<Coordination> coordination = make_in_process_coordination();
  Notices notices{*coordination};
  Inventory inventory;
};

TEST_F(Announcements, ReachAnInventoryAsChanges) {
  Announcer announcer(notices, "h", "first");
  for (Millis day = 0; day < 2500; ++day) announcer.add(segment(day));
  announce(announcer, "first");
  EXPECT_THAT(inventory.refresh(notices).at(0).added, SizeIs(2500));
  EXPECT_THAT(inventory.refresh(notices), IsEmpty());

  announcer.remove(segment(1));
  announcer.remove(segment(2000));
  announcer.add(segment(2000));  // It moves to the first page.
  announcer.add(segment(9000));
  announce(announcer, "first");
  const Inventory::Change change = inventory.refresh(notices).at(0);
  EXPECT_THAT(change.added, ElementsAre(segment(9000)));
  EXPECT_THAT(change.removed, ElementsAre(segment(1)));

  notices.historicals().remove("h");
  EXPECT_THAT(inventory.refresh(notices).at(0).removed, SizeIs(2500));
}

TEST_F(Announcements, CountOnlyWithAllOfTheirPagesFromTheSameRun) {
  Announcer before(notices, "h", "first");
  before.add(segment(1));
  before.flush();
  notices.historicals().put("h", {.address = "h", .run = "second", .page_revisions = {1}});
  EXPECT_THAT(inventory.refresh(notices), IsEmpty());
  EXPECT_THAT(inventory.servers(), IsEmpty());

  Announcer after(notices, "h", "second");
  after.add(segment(2));
  after.flush();
  EXPECT_THAT(inventory.refresh(notices).at(0).added, ElementsAre(segment(2)));
}

struct Loaders : Announcements {
  /// The segments that the Historical has tried to load, none of which exists.
  std::vector<SegmentId> tried() const {
    std::vector<SegmentId> ids;
    for (const LoadFailure& failure : notices.load_failures().list().at(0).failures) {
      ids.push_back(failure.segment);
    }
    return ids;
  }

  void order(std::int64_t epoch, Millis day, std::uint64_t bytes = 1) const {
    const LoadOrder load = {.segment = segment(day),
                            .file = StoredFile{.key = "absent", .size_bytes = bytes}};
    notices.load_queues("h").put(
        std::to_string(epoch),
        {.epoch = epoch, .run = notices.historicals().list().at(0).run, .orders = {load}});
  }

  ScratchFolder folder{testing::TempDir()};
  std::unique_ptr<DeepStorage> storage = open_folder_storage(folder.path() + "/deep");
  ServedSegments served;
  SegmentLoader loader{{.address = "h", .capacity_bytes = 10},
                       {folder.path() + "/cache", *storage},
                       notices,
                       served};
};

TEST_F(Loaders, IgnoreACoordinatorThatHasBeenSucceeded) {
  order(2, 2);
  wait_until([&] { return !tried().empty(); });
  notices.load_queues("h").remove("2");
  order(1, 1);
  // The failure is forgotten in a later round, by which the stale order has been seen.
  wait_until([&] { return !std::ranges::contains(tried(), segment(2)); });
  EXPECT_THAT(tried(), IsEmpty());
  EXPECT_EQ(notices.historicals().list().at(0).coordinator_epoch, 2);
}

TEST_F(Loaders, RefuseWhatWouldTakeThemPastTheirLimit) {
  order(1, 1, 11);
  wait_until([&] { return !tried().empty(); });
  EXPECT_THAT(notices.load_failures().list().at(0).failures.at(0).reason,
              testing::HasSubstr("full"));
}

TEST_F(Announcements, AnOfficePassesOnAndOutlivesAStrayEpoch) {
  const ScratchFolder folder(testing::TempDir());
  MetadataStore metadata(open_sqlite(folder.path() + "/metadata"));
  const auto take_office = [](const Epoch& epoch) { return std::make_shared<Epoch>(epoch); };
  std::optional<Office<Epoch>> first;
  first.emplace(Candidate{.address = "a"}, metadata, notices, take_office);
  const Office<Epoch> second({.address = "b"}, metadata, notices, take_office);
  EXPECT_TRUE(first->incumbent() && !second.incumbent());

  first.reset();
  wait_until([&] { return second.incumbent() != nullptr; });
  const Epoch stray = metadata.begin_epoch(Leader::kOverlord);
  notices.leaders().put("stray", {.epoch = stray, .address = "a"});
  wait_until([&] {
    const std::shared_ptr<Epoch> epoch = second.incumbent();
    return epoch && epoch->number > stray.number;
  });
}

}  // namespace
}  // namespace ogham
