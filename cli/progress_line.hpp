#pragma once

#include <chrono>
#include <string_view>

#include "yoke/staging/solve.hpp"

namespace yoke {

/// One line on standard error that is rewritten in place, and erased at the end.
/// It shows only on a terminal, so that logs stay clean.
class ProgressLine {
 public:
  explicit ProgressLine(bool wanted);
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  [[nodiscard]] bool is_shown() const { return is_shown_; }
  void show(std::string_view text);
  void show(const Progress& progress);

 private:
  bool is_shown_;
  std::size_t width_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace yoke
