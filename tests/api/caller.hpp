#pragma once

#include <gtest/gtest.h>
#include <yoke/yoke.h>

#include <memory>
#include <optional>
#include <string>

#include "api/systems.hpp"

// Calls the C interface as a user's program does, with arrays in host or GPU memory.
namespace api_test {

struct Place {
  const char* name = "cpu";
  const char* device = "cpu";
  int flag = 0;  ///< YOKE_ON_DEVICE or zero.
  bool needs_gpu = false;

  /// The debug device takes host arrays for its own.
  bool arrays_are_on_gpu() const { return needs_gpu && flag != 0; }
};
std::vector<Place> places();
std::string name_of_place(const testing::TestParamInfo<Place>& info);
void PrintTo(const Place& place, std::ostream* out);

/// Of all ranks, if the program was launched on several.
inline std::optional<int> launched_communicator;

bool has_gpu();
std::int64_t used_gpu_bytes();
std::shared_ptr<void> allocate(const Place& place, std::size_t bytes);
void copy_bytes(const Place& place, void* to, const void* from, std::size_t bytes);

template <typename T>
std::vector<T> fetch(const Place& place, const T* data, std::size_t size) {
  std::vector<T> copy(size);
  copy_bytes(place, copy.data(), data, size * sizeof(T));
  return copy;
}

/// A copy of a vector, where a place has its arrays. It is null if it is empty.
template <typename T>
class Array {
 public:
  Array(const Place& place, const std::vector<T>& values)
      : place_(place), size_(values.size()), bytes_(allocate(place, size_ * sizeof(T))) {
    copy_bytes(place, bytes_.get(), values.data(), size_ * sizeof(T));
  }
  T* data() const { return static_cast<T*>(bytes_.get()); }
  double* doubles() const { return static_cast<double*>(bytes_.get()); }
  std::vector<T> read() const { return fetch(place_, data(), size_); }

 private:
  Place place_;
  std::size_t size_;
  std::shared_ptr<void> bytes_;
};

/// A solver with a tight tolerance that keeps to multigrid, though the systems are small. Each call
/// hands over copies, checks that they are left as they were, and frees them.
class Caller {
 public:
  explicit Caller(const Place& place = {});
  operator yoke_solver*() const { return solver_.get(); }

  void set(const char* key, const char* value) const;
  /// Converts to the indices that `flags` name.
  template <typename Value>
  int give_csr(const Triplets<Value>& a, int flags = 0) const;
  template <typename Value>
  int give_coo(const Triplets<Value>& a, int flags = 0) const;
  int give_bsr(const Blocks& a, int flags = 0) const;
  template <typename Value>
  int update(const std::vector<Value>& values) const;
  int give_dense(decltype(yoke_set_nullspace) set, const Vector& values, int columns,
                 int flags = 0) const;
  template <typename Value>
  int apply(decltype(yoke_solve) function, const std::vector<Value>& b, std::vector<Value>& x,
            int columns = 1, int flags = 0) const;

  /// Whether solving for A times a random vector gives that vector.
  template <typename Value>
  testing::AssertionResult solves(const Triplets<Value>& a) const;
  testing::AssertionResult ok(int code) const;
  testing::AssertionResult fails(int code, const std::string& cause,
                                 int expected = YOKE_BAD_INPUT) const;
  /// The text of a number or word at the top of the report.
  std::string reported(const std::string& key) const;

 private:
  template <typename Index, typename Value>
  int give(decltype(yoke_set_csr) set, const std::vector<int>& first, const Triplets<Value>& a,
           int flags) const;

  Place place_;
  std::shared_ptr<yoke_solver> solver_;
};

/// Runs a test at each place.
class AtEachPlace : public testing::TestWithParam<Place> {
 protected:
  void SetUp() override {
    if (GetParam().needs_gpu && !has_gpu()) GTEST_SKIP() << "there is no GPU";
  }
};

/// How far an answer may be from the truth, at the tolerance of a Caller.
constexpr double accuracy = 1e-7;

}  // namespace api_test
