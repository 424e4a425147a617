#include "yoke/core/control_groups.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

namespace yoke {
namespace {

namespace fs = std::filesystem;

class Groups : public testing::Test {
 protected:
  ~Groups() override { fs::remove_all(root_); }

  void write(const fs::path& name, const std::string& line) const {
    fs::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name, std::ios::app) << line << "\n";
  }
  void mount(const std::string& group, const std::string& folder, const std::string& kind) const {
    write("mountinfo", "35 24 0:30 " + group + " " + (root_ / folder).string() +
                           " rw,nosuid shared:9 - " + kind);
  }
  [[nodiscard]] ControlGroups read() const { return ControlGroups(root_); }

 private:
  fs::path root_ = fs::temp_directory_path() / ("yoke-groups-" + std::to_string(getpid()));
};

TEST_F(Groups, NoneSetNoLimit) {
  EXPECT_EQ(read().memory_bytes(), no_limit);
  EXPECT_EQ(read().unused_bytes(), no_limit);
  EXPECT_TRUE(std::isinf(read().cores()));
}

TEST_F(Groups, TheLeastLimitOnTheWayToTheProcessHolds) {
  write("cgroup", "0::/slurm/job_7/step_0/task_1");
  mount("/", "all\\040groups", "cgroup2 cgroup2 rw,nsdelegate");
  write("all groups/slurm/memory.max", "9000");
  write("all groups/slurm/cpu.max", "250000 100000");
  write("all groups/slurm/job_7/memory.max", "4000");
  write("all groups/slurm/job_7/cpu.max", "400000 100000");
  write("all groups/slurm/job_7/step_0/task_1/memory.max", "max");
  write("all groups/slurm/job_7/step_0/task_1/cpu.max", "max 100000");
  write("all groups/slurm/job_8/memory.max", "10");
  EXPECT_EQ(read().memory_bytes(), 4000);
  EXPECT_EQ(read().cores(), 2.5);
}

TEST_F(Groups, OthersInAGroupTakeRoomButTheCacheOfFilesDoesNot) {
  write("cgroup", "0::/job/task");
  mount("/", "v2", "cgroup2 cgroup2 rw");
  write("v2/job/memory.max", "9000");
  write("v2/job/memory.current", "8990");
  write("v2/job/memory.stat", "anon 7000\nfile 1990\nshmem 500\nanon_thp 4000");
  write("v2/job/task/memory.max", "4000");
  write("v2/job/task/memory.current", "100");
  write("v2/job/task/memory.stat", "anon 100");
  EXPECT_EQ(read().unused_bytes(), 1500);
  EXPECT_EQ(read().unused_bytes(11), 1500);
  EXPECT_EQ(read().unused_bytes(10), 10);
}

TEST_F(Groups, VersionOneHasATreeForEachController) {
  write("cgroup", "7:cpuset:/other\n5:cpu,cpuacct:/a\n4:memory:/b/c\n0::/");
  mount("/", "cpuset", "cgroup cgroup rw,cpuset");
  mount("/", "cpu", "cgroup cgroup rw,cpu,cpuacct");
  mount("/", "memory", "cgroup cgroup rw,memory");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  write("cpu/cpu.cfs_quota_us", "-1");
  write("cpu/cpu.cfs_period_us", "100000");
  write("cpu/a/cpu.cfs_quota_us", "150000");
  write("cpu/a/cpu.cfs_period_us", "50000");
  write("memory/b/c/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(read().memory_bytes(), no_limit);
  write("memory/b/memory.limit_in_bytes", "5000");
  write("memory/b/memory.usage_in_bytes", "4900");
  write("memory/b/memory.stat",
        "rss 1\nhierarchical_memsw_limit 18446744073709551615\n"
        "total_cache 1900\ntotal_rss 3000\ntotal_shmem 200");
  EXPECT_EQ(read().memory_bytes(), 5000);
  EXPECT_EQ(read().unused_bytes(), 1800);
  EXPECT_EQ(read().cores(), 3);
}

TEST_F(Groups, AContainerSeesItsOwnGroupAsTheTop) {
  write("cgroup", "4:memory:/docker/abc\n0::/");
  mount("/docker/abc", "memory", "cgroup cgroup rw,memory");
  mount("/docker/other", "foreign", "cgroup cgroup rw,memory");
  mount("/", "unified", "cgroup2 cgroup2 rw");
  write("memory/memory.limit_in_bytes", "700");
  write("foreign/memory.limit_in_bytes", "1");
  write("unified/cpu.max", "50000 100000");
  EXPECT_EQ(read().memory_bytes(), 700);
  EXPECT_EQ(read().cores(), 0.5);
}

}  // namespace
}  // namespace yoke
