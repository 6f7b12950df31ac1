#include "ingest/log/log_file.h"

#include <cerrno>
#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "ingest/log/log_label.h"

namespace {

/// Called before each sync, which fails if it returns false.
std::function<bool()> on_sync;

}  // namespace

// Takes the place of the C library's, since killing a process does not show a sync to be missing.
extern "C" int watched_sync(int descriptor) asm("fdatasync");
int watched_sync(int descriptor) {
  if (!on_sync || on_sync()) return static_cast<int>(::syscall(SYS_fdatasync, descriptor));
  errno = EIO;
  return -1;
}

namespace ogham {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// While it lives, no file can grow beyond `bytes`.
class FullDisk {
 public:
  explicit FullDisk(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit = {.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FullDisk() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class LogFileTest : public ::testing::Test {
 protected:
  void TearDown() override {
    on_sync = nullptr;
    ::unlink(path_.c_str());
  }

  static void append(LogAppender& log, const std::vector<std::string>& bodies) {
    std::vector<LogRecord> records;
    records.reserve(bodies.size());
    std::vector<const LogRecord*> group;
    group.reserve(bodies.size());
    for (const std::string& body : bodies)
      group.push_back(&records.emplace_back("of " + body, body));
    log.append(group);
  }

  std::vector<std::string> read_all() const {
    std::vector<std::string> bodies;
    LogReader reader(path_);
    while (const std::optional<LogRecord> record = reader.next()) {
      EXPECT_EQ(record->label, "of " + record->body);
      bodies.push_back(record->body);
    }
    return bodies;
  }

  LogAppender resume() const {
    LogReader reader(path_);
    while (reader.next()) {
    }
    return LogAppender::resume(reader);
  }

  std::string bytes() const { return std::string(MappedFile(path_).bytes()); }
  void set_bytes(std::string_view bytes) const { File::create(path_).write(bytes); }

  /// The complaint, if reading the file finds it damaged.
  std::string damage() const {
    try {
      read_all();
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCorrupt) return error.what();
    }
    return "";
  }

  std::string path_ = ::testing::TempDir() + "ogham-log-" + std::to_string(::getpid());
};

TEST_F(LogFileTest, NumbersItsRecordsAcrossGroupsAndRestarts) {
  LogAppender log = LogAppender::create(path_, 7);
  EXPECT_THAT(read_all(), ElementsAre());
  append(log, {"a", ""});
  append(log, {"c"});
  log = resume();
  EXPECT_EQ(log.position(), 10);
  append(log, {"d"});
  EXPECT_THAT(read_all(), ElementsAre("a", "", "c", "d"));
  EXPECT_EQ(LogReader(path_).position(), 7);
}

TEST_F(LogFileTest, FindsAnyFlippedBitInWhatWasSynced) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"first", "second"});
  append(log, {"last"});
  const std::string sound = bytes();
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string flipped = sound;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
    set_bytes(flipped);
    EXPECT_THAT(damage(), HasSubstr(path_ + " is damaged")) << at;
  }
  EXPECT_THAT(damage(), HasSubstr("the batch at position 2 does not match its checksum"));
}

TEST_F(LogFileTest, FindsAnyLossOfWhatWasSynced) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"first", "second"});
  const std::string sound = bytes();
  for (std::size_t size = 0; size < sound.size(); ++size) {
    set_bytes(sound.substr(0, size));
    EXPECT_THAT(damage(), HasSubstr("is damaged")) << size;
  }
}

// A power cut leaves the old header, and any of the bytes that were being synced.
TEST_F(LogFileTest, KeepsOnlyWholeRecordsOfAGroupThatWasTorn) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"kept"});
  const std::string synced = bytes();
  append(log, {"one", "two"});
  const std::string group = bytes().substr(synced.size());

  for (std::size_t at = 0; at < group.size(); ++at) {
    std::string with_hole = group;
    with_hole[at] = static_cast<char>(~with_hole[at]);
    for (const std::string& tail : {group.substr(0, at), with_hole}) {
      set_bytes(synced + tail);
      log = resume();
      append(log, {"new"});
      std::vector<std::string> expected = {"kept", "one", "new"};
      if (at < group.size() / 2) std::erase(expected, "one");
      EXPECT_EQ(read_all(), expected) << at;
    }
  }
}

TEST_F(LogFileTest, VouchesForTheRecordsThatItResumesAfter) {
  LogAppender log = LogAppender::create(path_, 0);
  const std::string empty = bytes();
  append(log, {"one"});
  set_bytes(empty + bytes().substr(empty.size()));
  log = resume();
  set_bytes(bytes().substr(0, empty.size()));
  EXPECT_THAT(damage(), HasSubstr("is cut short"));
}

TEST_F(LogFileTest, TakesBackAGroupThatDoesNotFitAndGoesOn) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"before"});
  const std::string before = bytes();
  {
    const FullDisk full(before.size() + 100);
    EXPECT_THROW(append(log, {"fits", std::string(100, 'x')}), Error);
  }
  EXPECT_EQ(bytes(), before);
  EXPECT_EQ(log.position(), 1);
  append(log, {"after"});
  EXPECT_THAT(read_all(), ElementsAre("before", "after"));
}

TEST_F(LogFileTest, HasAGroupOnDiskAfterOneSync) {
  LogAppender log = LogAppender::create(path_, 0);
  std::vector<std::string> synced;
  on_sync = [&] {
    synced.push_back(bytes());
    return true;
  };
  append(log, {"one", "two"});
  ASSERT_EQ(synced.size(), 1);
  set_bytes(synced.back());
  EXPECT_THAT(read_all(), ElementsAre("one", "two"));
}

TEST_F(LogFileTest, TrustsNoBytesWhoseSyncFailed) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"before"});
  on_sync = [] { return false; };
  EXPECT_THROW(append(log, {"a long one that is in doubt"}), Error);
  EXPECT_THROW(append(log, {"refused"}), Error);
  on_sync = nullptr;
  append(log, {"after"});
  EXPECT_THAT(read_all(), ElementsAre("before", "after"));
  EXPECT_EQ(log.position(), 2);
}

TEST_F(LogFileTest, EndsAtItsSealEvenOnAFullDisk) {
  LogAppender log = LogAppender::create(path_, 0);
  append(log, {"one"});
  const std::size_t size = bytes().size();
  append(log, {"two"});
  const std::string second = bytes().substr(size);

  log = LogAppender::create(path_, 0);
  append(log, {"one"});
  {
    const FullDisk full(size);
    log.seal();
  }
  set_bytes(bytes() + second);
  EXPECT_THAT(read_all(), ElementsAre("one"));
  EXPECT_TRUE(LogReader(path_).header().sealed);
}

TEST(LogLabelTest, KeepsItsStoredForm) {
  const LogLabel label = {
      .arrived_at = 5, .key = "a\"b", .time_column = TimeColumn{.name = "time", .format = "posix"}};
  const std::string stored =
      R"({"type":"rows","arrivedAt":5,"key":"a\"b","timeColumn":"time","timeFormat":"posix"})";
  EXPECT_EQ(encode_label(label), stored);
  EXPECT_EQ(decode_label(stored), label);
  EXPECT_EQ(decode_label(R"({"type":"spec","arrivedAt":0})").kind, LogLabel::Kind::kSpec);
}

}  // namespace
}  // namespace ogham
