#include "base/cgroup.h"

#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>

namespace ogham {
namespace {

class Cgroups : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }

  std::optional<std::uint64_t> limit() const { return cgroup_memory_limit(root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "cgroups-" + std::to_string(::getpid());
};

TEST_F(Cgroups, TheLeastLimitOnTheWayUpCounts) {
  write("proc/self/cgroup", "0::/slice/unit");
  write("sys/fs/cgroup/slice/unit/memory.max", "max");
  EXPECT_EQ(limit(), std::nullopt);
  write("sys/fs/cgroup/slice/memory.max", "2000");
  write("sys/fs/cgroup/memory.max", "3000");
  EXPECT_EQ(limit(), 2000);
}

TEST_F(Cgroups, AContainerOfTheFirstVersionSeesOnlyTheTop) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/1f\n0::/");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096");
  EXPECT_EQ(limit(), 4096);
}

}  // namespace
}  // namespace ogham
