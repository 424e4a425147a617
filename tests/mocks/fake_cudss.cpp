// A cuDSS for the CPU's memory, which factors real matrices densely and without pivoting. The
// environment variable FAKE_CUDSS may make it misbehave:
//   nan        its solutions are not numbers
//   unmatched  the same, unless it is told to match
//   rough      they have only three digits
//   failing    its factorisation returns an error
//   greedy     it forecasts more memory than there is

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <string_view>

#include "yoke/methods/direct/cudss_library.hpp"

using namespace yoke::cudss;

namespace {

struct FakeMatrix {
  std::int64_t size;
  const int* starts;
  const int* column_of;
  double* values;
  View view;
};

struct FakeFactors {
  double* dense = nullptr;
  std::int64_t size = 0;
};

using FakeSettings = std::map<Setting, int>;

bool is(std::string_view state) {
  const char* const given = std::getenv("FAKE_CUDSS");
  return given != nullptr && given == state;
}

template <class T>
Status make(T** made, T value = {}) {
  *made = new T(value);
  return success;
}

void factor(const FakeMatrix& a, double* lu) {
  const std::int64_t n = a.size;
  std::fill_n(lu, n * n, 0.0);
  for (int i = 0; i < n; ++i) {
    for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) {
      const int j = a.column_of[k];
      if (a.view == full || j <= i) lu[i * n + j] = a.values[k];
      if (a.view == lower && j < i) lu[j * n + i] = a.values[k];
    }
  }
  for (int k = 0; k < n; ++k) {
    for (int i = k + 1; i < n; ++i) {
      lu[i * n + k] /= lu[k * n + k];
      for (int j = k + 1; j < n; ++j) lu[i * n + j] -= lu[i * n + k] * lu[k * n + j];
    }
  }
}

void substitute(const double* lu, std::int64_t n, double* x) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < i; ++j) x[i] -= lu[i * n + j] * x[j];
  }
  for (std::int64_t i = n - 1; i >= 0; --i) {
    for (std::int64_t j = i + 1; j < n; ++j) x[i] -= lu[i * n + j] * x[j];
    x[i] /= lu[i * n + i];
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {

int fake_cudss_analyses = 0;

Status cudssCreate(Allocator** handle) { return make(handle); }
Status cudssDestroy(Allocator* handle) { return delete handle, success; }
Status cudssSetStream(void*, void*) { return success; }
Status cudssSetThreadingLayer(void*, const char*) { return 3; }
Status cudssSetJitCacheDir(void*, const char*) { return success; }
Status cudssSetDeviceMemHandler(Allocator* handle, const Allocator* given) {
  return *handle = *given, success;
}

Status cudssConfigCreate(void** settings) { return *settings = new FakeSettings, success; }
Status cudssConfigDestroy(void* settings) {
  return delete static_cast<FakeSettings*>(settings), success;
}
Status cudssConfigSet(void* settings, Setting setting, const int* value, std::size_t) {
  return (*static_cast<FakeSettings*>(settings))[setting] = *value, success;
}

Status cudssDataCreate(void*, void** data) { return *data = new FakeFactors, success; }
Status cudssDataDestroy(Allocator* handle, void* data) {
  auto* const factors = static_cast<FakeFactors*>(data);
  if (factors->dense != nullptr) handle->release(handle->context, factors->dense, 0, nullptr);
  return delete factors, success;
}
Status cudssDataSet(void*, void*, Datum, const void*, std::size_t) { return success; }
Status cudssDataGet(void*, void* data, Datum datum, void* value, std::size_t, std::size_t*) {
  const std::int64_t n = static_cast<FakeFactors*>(data)->size;
  auto* const counts = static_cast<std::int64_t*>(value);
  if (datum == info) *static_cast<int*>(value) = 0;
  if (datum == factor_entries) counts[0] = n * n;
  if (datum == flops) counts[0] = 2 * n * n * n / 3;
  if (datum == memory) counts[1] = is("greedy") ? std::int64_t{1} << 60 : 8 * n * n;
  return success;
}

Status cudssMatrixCreateCsr(void** made, std::int64_t rows, std::int64_t, std::int64_t,
                            const int* starts, const int*, const int* column_of, double* values,
                            Type, Type, Type type, Shape, View view, int) {
  if (type != real) return 4;
  return *made = new FakeMatrix{rows, starts, column_of, values, view}, success;
}
Status cudssMatrixCreateDn(void** made, std::int64_t rows, std::int64_t, std::int64_t,
                           double* values, Type, int) {
  return *made = new FakeMatrix{rows, nullptr, nullptr, values, full}, success;
}
Status cudssMatrixDestroy(void* matrix) { return delete static_cast<FakeMatrix*>(matrix), success; }
Status cudssMatrixSetCsrPointers(void* matrix, const int* starts, const int*, const int* column_of,
                                 double* values) {
  auto& a = *static_cast<FakeMatrix*>(matrix);
  return a = {a.size, starts, column_of, values, a.view}, success;
}

Status cudssExecute(Allocator* handle, int phase, void* settings, void* data, void* matrix, void* x,
                    void* b) {
  auto& factors = *static_cast<FakeFactors*>(data);
  const auto& a = *static_cast<FakeMatrix*>(matrix);
  void* empty = nullptr;
  if (handle->allocate(handle->context, &empty, 0, nullptr) != 0 || empty != nullptr) {
    return allocation_failed;
  }
  if (phase == analysis) return ++fake_cudss_analyses, factors.size = a.size, success;
  if (phase == factorisation) {
    if (is("failing")) return 5;
    void* block = factors.dense;
    if (block == nullptr &&
        handle->allocate(handle->context, &block, 8 * a.size * a.size, nullptr) != 0) {
      return allocation_failed;
    }
    return factor(a, factors.dense = static_cast<double*>(block)), success;
  }
  double* const solution = static_cast<FakeMatrix*>(x)->values;
  std::copy_n(static_cast<FakeMatrix*>(b)->values, a.size, solution);
  substitute(factors.dense, a.size, solution);
  const bool is_matched = (*static_cast<FakeSettings*>(settings))[matching] != no_matching;
  if (is("nan") || (is("unmatched") && !is_matched)) solution[0] = NAN;
  if (is("rough"))
    std::for_each(solution, solution + a.size, [](double& value) { value *= 1.001; });
  return success;
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)
