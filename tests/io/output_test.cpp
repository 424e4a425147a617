#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

namespace fs = std::filesystem;
using Output = Scratch;

/// Stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

TEST_F(Output, ReplacesAFileAndKeepsItsPermissions) {
  const auto report = file("report.json", "old, and longer");
  fs::permissions(report, fs::perms::owner_read | fs::perms::owner_write);
  write_text(report, "new");
  EXPECT_EQ(bytes_in(report), "new");
  EXPECT_EQ(fs::status(report).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(names_in_folder(), ElementsAre("report.json"));
}

TEST_F(Output, AFullDiskLeavesTheOldFileAndNothingElse) {
  const HostArray x{1000, 1, Values(1000, 1.0 / 3), {}};
  for (const auto* name : {"x.mtx", "x.mtx.gz", "x.npy", "x.npz"}) {
    const auto output = file(name, "old");
    const std::string message = message_of<ResourceError>([&] {
      const FileSizeLimit limit(50);
      write_array(output, x);
    });
    EXPECT_THAT(message, HasSubstr(name + std::string(": cannot write it")));
    EXPECT_EQ(bytes_in(output), "old");
  }
  EXPECT_THAT(names_in_folder(), ElementsAre("x.mtx", "x.mtx.gz", "x.npy", "x.npz"));
}

TEST_F(Output, GoesThroughALink) {
  fs::create_symlink("target", path("link"));
  write_text(path("link"), "new");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(bytes_in(path("target")), "new");
}

TEST_F(Output, PipesAreWrittenAndReadInPlace) {
  const auto pipe = path("x.mtx");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const HostArray x{2, 1, {1, 2}, {}};
  const std::jthread writer([&] { write_array(pipe, x); });
  EXPECT_TRUE(same_bits(read_array(pipe), x));
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Output, ChecksAPathWithoutTouchingIt) {
  check_output(path("X.MTX.GZ"));
  check_writable(path("report.json"));
  const auto cause = [](const fs::path& output) {
    return message_of([&] { check_output(output); });
  };
  EXPECT_THAT(cause(path("x.json")), HasSubstr("x.json: the extension names no format"));
  EXPECT_THAT(cause(path("x.npz.gz")), HasSubstr("names no format"));
  EXPECT_THAT(cause(path("none/x.mtx")), HasSubstr("none does not exist"));
  EXPECT_THAT(cause(path("")), HasSubstr("is a folder"));
  EXPECT_THAT(cause(""), HasSubstr("empty"));
  EXPECT_THAT(names_in_folder(), testing::IsEmpty());
}

TEST_F(Output, ConvertTouchesNothingWhenTheInputIsBad) {
  const auto output = file("x.npy", "old");
  EXPECT_THROW(convert(file("b.txt", "1\nnan\n"), output), InputError);
  EXPECT_EQ(bytes_in(output), "old");
}

TEST_F(Output, ConvertKeepsAnArrayDense) {
  const auto input = file("b.mtx", "%%MatrixMarket vector array integer general\n2\n0\n+7\n");
  convert(input, path("c.mtx"));
  EXPECT_EQ(bytes_in(path("c.mtx")), "%%MatrixMarket matrix array real general\n2 1\n0\n7\n");
}

TEST_F(Output, AMatrixTooLargeToBeDenseIsAMissingResource) {
  const auto input =
      file("A.mtx", "%%MatrixMarket matrix coordinate real general\n100000 2000000000 0\n");
  EXPECT_THAT(message_of<ResourceError>([&] { convert(input, path("A.npy")); }),
              HasSubstr("A.npy: a dense 100000 x 2000000000 array"));
}

}  // namespace
}  // namespace yoke::io_test
