#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/core/error.hpp"
#include "yoke/io/files.hpp"

namespace yoke::io_test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Values = std::vector<double>;

/// A test with an empty folder of its own.
class Scratch : public testing::Test {
 protected:
  Scratch();
  ~Scratch() override;

  [[nodiscard]] std::filesystem::path path(std::string_view name) const { return folder_ / name; }
  [[nodiscard]] std::filesystem::path file(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] std::vector<std::string> names_in_folder() const;

  /// The message with which such a file is refused.
  [[nodiscard]] std::string refusal(std::string_view name, std::string_view bytes,
                                    const ExpectedShape& expected = {}) const;

 private:
  std::filesystem::path folder_;
};

/// Sets the number of OpenMP threads while it lives.
class Threads {
 public:
  explicit Threads(int count);
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads();

 private:
  int before_;
};

template <class Error = InputError, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

std::string bytes_in(const std::filesystem::path& path);
std::string gzipped(std::string_view bytes);

bool same_bits(const HostMatrix& a, const HostMatrix& b);
bool same_bits(const HostArray& a, const HostArray& b);

}  // namespace yoke::io_test
