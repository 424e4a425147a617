#pragma once

#include <cstdint>
#include <exception>
#include <vector>

namespace yoke::io {

/// Runs `body(task)` for a few large tasks. An exception may not leave an OpenMP region, so that
/// of the lowest task is thrown afterwards.
template <class Body>
void parallel_for(std::int64_t tasks, const Body& body) {
  if (tasks == 1) return void(body(std::int64_t{0}));
  std::vector<std::exception_ptr> errors(tasks);
#pragma omp parallel for schedule(dynamic)
  for (std::int64_t task = 0; task < tasks; ++task) {
    try {
      body(task);
    } catch (...) {
      errors[task] = std::current_exception();
    }
  }
  for (const auto& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

/// As many tasks as there are threads, but few enough that each has `least` of the `work`.
int tasks_for(std::int64_t work, std::int64_t least);

}  // namespace yoke::io
