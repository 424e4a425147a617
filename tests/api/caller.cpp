#include "api/caller.hpp"

#include <cstring>
#include <limits>
#include <stdexcept>

#ifdef YOKE_TESTS_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace api_test {
namespace {

template <typename Value>
constexpr int value_flag = std::is_same_v<Value, Complex> ? YOKE_COMPLEX : 0;

/// Bit by bit, so that a NaN is the same as itself.
template <typename T>
bool holds(const Array<T>& array, const std::vector<T>& values) {
  return values.empty() ||
         std::memcmp(array.read().data(), values.data(), values.size() * sizeof(T)) == 0;
}

#ifdef YOKE_TESTS_WITH_CUDA
void check(cudaError_t code) {
  if (code != cudaSuccess) throw std::runtime_error(cudaGetErrorString(code));
}
#endif

}  // namespace

std::vector<Place> places() {
  return {{"cpu", "cpu", 0, false},
          {"debug_from_host_arrays", "debug", 0, false},
          {"debug", "debug", YOKE_ON_DEVICE, false},
          {"gpu_from_host_arrays", "gpu", 0, true},
          {"gpu", "gpu", YOKE_ON_DEVICE, true},
          {"cpu_from_gpu_arrays", "cpu", YOKE_ON_DEVICE, true}};
}

std::string name_of_place(const testing::TestParamInfo<Place>& info) { return info.param.name; }
void PrintTo(const Place& place, std::ostream* out) { *out << place.name; }

bool has_gpu() {
  int count = 0;
#ifdef YOKE_TESTS_WITH_CUDA
  if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
#endif
  return count > 0;
}

std::int64_t used_gpu_bytes() {
  std::size_t unused = 0;
  std::size_t total = 0;
#ifdef YOKE_TESTS_WITH_CUDA
  if (has_gpu()) check(cudaMemGetInfo(&unused, &total));
#endif
  return static_cast<std::int64_t>(total - unused);
}

std::shared_ptr<void> allocate([[maybe_unused]] const Place& place, std::size_t bytes) {
  if (bytes == 0) return nullptr;
#ifdef YOKE_TESTS_WITH_CUDA
  if (place.arrays_are_on_gpu()) {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes));
    return {data, cudaFree};
  }
#endif
  return {std::malloc(bytes), std::free};
}

void copy_bytes([[maybe_unused]] const Place& place, void* to, const void* from,
                std::size_t bytes) {
  if (bytes == 0) return;
#ifdef YOKE_TESTS_WITH_CUDA
  if (place.arrays_are_on_gpu()) {
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    check(cudaStreamSynchronize(nullptr));
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

Caller::Caller(const Place& place) : place_(place) {
  yoke_solver* created = nullptr;
  if (yoke_create(&created) != YOKE_OK) throw std::runtime_error("no solver");
  solver_.reset(created, yoke_destroy);
  set("device", place.device);
  set("threads", "1");
  set("allow_direct", "false");
  set("rtol", "1e-11");
}

void Caller::set(const char* key, const char* value) const {
  EXPECT_TRUE(ok(yoke_set(*this, key, value))) << key;
}

template <typename Index, typename Value>
int Caller::give(decltype(yoke_set_csr) set, const std::vector<int>& first,
                 const Triplets<Value>& a, int flags) const {
  const int base = (flags & YOKE_ONE_BASED) != 0 ? 1 : 0;
  const Array rows(place_, indices<Index>(first, base));
  const Array columns(place_, indices<Index>(a.column_of, base));
  const Array values(place_, a.values);
  const int code = set(*this, a.rows, a.entries(), rows.data(), columns.data(), values.doubles(),
                       flags | place_.flag | value_flag<Value>);
  EXPECT_TRUE(holds(rows, indices<Index>(first, base)) &&
              holds(columns, indices<Index>(a.column_of, base)) && holds(values, a.values));
  return code;
}

template <typename Value>
int Caller::give_csr(const Triplets<Value>& a, int flags) const {
  return (flags & YOKE_INDEX_64) != 0 ? give<std::int64_t>(yoke_set_csr, row_starts(a), a, flags)
                                      : give<std::int32_t>(yoke_set_csr, row_starts(a), a, flags);
}

template <typename Value>
int Caller::give_coo(const Triplets<Value>& a, int flags) const {
  return (flags & YOKE_INDEX_64) != 0 ? give<std::int64_t>(yoke_set_coo, a.row_of, a, flags)
                                      : give<std::int32_t>(yoke_set_coo, a.row_of, a, flags);
}

template <typename Value>
int Caller::update(const std::vector<Value>& values) const {
  const Array given(place_, values);
  const int code = yoke_update_values(*this, std::ssize(values), given.doubles(),
                                      place_.flag | value_flag<Value>);
  EXPECT_TRUE(holds(given, values));
  return code;
}

int Caller::give_bsr(const Blocks& a, int flags) const {
  const int base = (flags & YOKE_ONE_BASED) != 0 ? 1 : 0;
  const auto give_as = [&]<typename Index>(Index) {
    const Array starts(place_, indices<Index>(row_starts(a.nodes), base));
    const Array columns(place_, indices<Index>(a.nodes.column_of, base));
    const Array values(place_, a.values);
    return yoke_set_bsr(*this, a.nodes.rows, a.nodes.entries(), a.size, starts.data(),
                        columns.data(), values.data(), flags | place_.flag);
  };
  return (flags & YOKE_INDEX_64) != 0 ? give_as(std::int64_t{}) : give_as(std::int32_t{});
}

int Caller::give_dense(decltype(yoke_set_nullspace) set, const Vector& values, int columns,
                       int flags) const {
  const Array given(place_, values);
  const int code =
      set(*this, std::ssize(values) / columns, columns, given.data(), flags | place_.flag);
  EXPECT_TRUE(holds(given, values));
  return code;
}

template <typename Value>
int Caller::apply(decltype(yoke_solve) function, const std::vector<Value>& b, std::vector<Value>& x,
                  int columns, int flags) const {
  // Without a guess, what x holds must not matter.
  x.resize(b.size(), std::numeric_limits<double>::quiet_NaN());
  const Array given(place_, b);
  const Array answer(place_, x);
  const int code = function(*this, std::ssize(b) / columns, columns, given.doubles(),
                            answer.doubles(), flags | place_.flag | value_flag<Value>);
  EXPECT_TRUE(holds(given, b));
  x = answer.read();
  return code;
}

template <typename Value>
testing::AssertionResult Caller::solves(const Triplets<Value>& a) const {
  const std::vector<Value> truth = random_vector<Value>(a.rows, 1);
  std::vector<Value> x;
  if (auto result = ok(apply(yoke_solve, product(a, truth), x)); !result) return result;
  if (distance(x, truth) < accuracy) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "x is off by " << distance(x, truth);
}

testing::AssertionResult Caller::ok(int code) const {
  const std::string message = yoke_message(*this);
  if (code == YOKE_OK && message.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "code " << code << ": " << message;
}

testing::AssertionResult Caller::fails(int code, const std::string& cause, int expected) const {
  const std::string message = yoke_message(*this);
  if (code == expected && message.find(cause) != message.npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "code " << code << ": " << message;
}

std::string Caller::reported(const std::string& key) const {
  const std::string report = yoke_report(*this);
  const std::size_t label = report.find('"' + key + "\":");
  if (label == report.npos) return "";
  const std::size_t first = report.find_first_not_of(" \"", label + key.size() + 3);
  return report.substr(first, report.find_first_of("\",\n}", first) - first);
}

template int Caller::give_csr(const Matrix&, int) const;
template int Caller::give_coo(const Matrix&, int) const;
template int Caller::update(const Vector&) const;
template int Caller::apply(decltype(yoke_solve), const Vector&, Vector&, int, int) const;
template testing::AssertionResult Caller::solves(const Matrix&) const;

template int Caller::give_csr(const Triplets<Complex>&, int) const;
template int Caller::give_coo(const Triplets<Complex>&, int) const;
template int Caller::update(const std::vector<Complex>&) const;
template int Caller::apply(decltype(yoke_solve), const std::vector<Complex>&, std::vector<Complex>&,
                           int, int) const;
template testing::AssertionResult Caller::solves(const Triplets<Complex>&) const;

}  // namespace api_test
