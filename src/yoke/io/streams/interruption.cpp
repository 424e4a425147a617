#include "yoke/io/streams/interruption.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>

#include "yoke/core/error.hpp"

namespace yoke::io {
namespace {

std::atomic<int> unfinished_files = 0;
std::atomic<int> waiting_signal = 0;

void end_or_put_off(int number) {
  std::signal(number, SIG_DFL);
  waiting_signal = number;
  if (unfinished_files == 0) std::raise(number);
}

}  // namespace

void tidy_up_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // What nohup has turned off stays so.
    if (std::signal(number, end_or_put_off) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::signal(SIGXFSZ, SIG_IGN);
}

UnfinishedFile::UnfinishedFile() { ++unfinished_files; }

UnfinishedFile::~UnfinishedFile() {
  if (--unfinished_files > 0 || waiting_signal == 0) return;
  std::fputs("yoke: interrupted while writing; no file is left half written\n", stderr);
  std::raise(waiting_signal);
}

void stop_if_interrupted() {
  if (waiting_signal != 0) throw Stopped("interrupted");
}

}  // namespace yoke::io
