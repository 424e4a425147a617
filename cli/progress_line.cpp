#include "progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace yoke {

ProgressLine::ProgressLine(bool wanted) : is_shown_(wanted && isatty(STDERR_FILENO) == 1) {}

ProgressLine::~ProgressLine() {
  if (width_ > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width_), "");
}

void ProgressLine::show(std::string_view text) {
  if (!is_shown_) return;
  width_ = std::max(width_, text.size());
  std::fputs(fmt::format("\r{:<{}}", text, width_).c_str(), stderr);
}

void ProgressLine::show(const Progress& progress) {
  if (progress.iterations == 0) return show(fmt::format("{}: setting up", progress.solver));
  const auto now = std::chrono::steady_clock::now();
  if (now < next_update_) return;
  next_update_ = now + std::chrono::milliseconds(100);
  if (progress.steps > 0)
    return show(
        fmt::format("{}: step {} of {}", progress.solver, progress.iterations, progress.steps));
  show(fmt::format("{}: iteration {}, residual {:.1e}", progress.solver, progress.iterations,
                   progress.residual));
}

}  // namespace yoke
