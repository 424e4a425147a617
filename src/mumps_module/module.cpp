// Yoke loads MUMPS and OpenBLAS through this module when it first factors a matrix; see
// src/yoke/methods/direct/mumps_library.hpp. The module comes first in MUMPS's search for symbols,
// so MUMPS's matrix products pass through here on their way to OpenBLAS. That is the only place
// where a long factorisation can be stopped, where a small product can be kept on one thread, and
// where one with a single column can be spared the copy that OpenBLAS makes of the matrix.

#include <dlfcn.h>
#include <omp.h>

#include <complex>

namespace {

// Below this many multiplications, waking other threads costs more than they save.
constexpr double least_threaded_work = 1e6;
constexpr double work_between_looks = 1e7;

thread_local bool (*should_stop)() = nullptr;
thread_local bool has_stopped = false;
thread_local double work_since_look = 0;

/// After a stop it does nothing, and MUMPS soon ends with factors that nobody uses.
template <class... Arguments>
void forward(void* function, double work, Arguments... arguments) {
  work_since_look += work;
  if (should_stop != nullptr && !has_stopped && work_since_look > work_between_looks) {
    work_since_look = 0;
    has_stopped = should_stop();
  }
  if (has_stopped) return;
  // OpenBLAS built for OpenMP asks for the number of threads at each call.
  const int threads = work < least_threaded_work ? omp_get_max_threads() : 1;
  if (threads > 1) omp_set_num_threads(1);
  reinterpret_cast<void (*)(Arguments...)>(function)(arguments...);
  if (threads > 1) omp_set_num_threads(threads);
}

bool is(const char* option, char letter) { return (*option | 0x20) == (letter | 0x20); }

constexpr int unit_stride = 1;

template <class T>
struct NextBlas {
  void* gemm;
  void* gemv;
  void* trsm;
  void* trsv;
  static constexpr double weight = sizeof(T) == sizeof(double) ? 1 : 4;

  void multiply(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,
                const T* alpha, const T* a, const int* lda, const T* b, const int* ldb,
                const T* beta, T* c, const int* ldc) const {
    const double work = weight * *m * *n * *k;
    if (*n == 1 && *k > 0 && is(op_b, 'N')) {
      const bool is_plain = is(op_a, 'N');
      return forward(gemv, work, op_a, is_plain ? m : k, is_plain ? k : m, alpha, a, lda, b,
                     &unit_stride, beta, c, &unit_stride);
    }
    forward(gemm, work, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  }

  void substitute(const char* side, const char* half, const char* op, const char* unit,
                  const int* m, const int* n, const T* alpha, const T* a, const int* lda, T* b,
                  const int* ldb) const {
    const double work = weight * *m * *n * (is(side, 'L') ? *m : *n);
    if (*n == 1 && is(side, 'L') && *alpha == T{1}) {
      return forward(trsv, work, half, op, unit, m, a, lda, b, &unit_stride);
    }
    forward(trsm, work, side, half, op, unit, m, n, alpha, a, lda, b, ldb);
  }
};

template <class T>
const NextBlas<T>& next_blas() {
  const auto find = [](const char* real, const char* complex) {
    return dlsym(RTLD_NEXT, sizeof(T) == sizeof(double) ? real : complex);
  };
  static const NextBlas<T> next{find("dgemm_", "zgemm_"), find("dgemv_", "zgemv_"),
                                find("dtrsm_", "ztrsm_"), find("dtrsv_", "ztrsv_")};
  return next;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// The calling thread's products ask this function now and then. Null ends that.
void yoke_watch_products(bool (*stops)()) {
  should_stop = stops;
  has_stopped = false;
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define YOKE_FORWARD_BLAS(gemm, trsm, T)                                                           \
  void gemm(const char* op_a, const char* op_b, const int* m, const int* n, const int* k,          \
            const T* alpha, const T* a, const int* lda, const T* b, const int* ldb, const T* beta, \
            T* c, const int* ldc) {                                                                \
    next_blas<T>().multiply(op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);             \
  }                                                                                                \
  void trsm(const char* side, const char* half, const char* op, const char* unit, const int* m,    \
            const int* n, const T* alpha, const T* a, const int* lda, T* b, const int* ldb) {      \
    next_blas<T>().substitute(side, half, op, unit, m, n, alpha, a, lda, b, ldb);                  \
  }

YOKE_FORWARD_BLAS(dgemm_, dtrsm_, double)
YOKE_FORWARD_BLAS(zgemm_, ztrsm_, std::complex<double>)
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
}
#pragma GCC visibility pop
