#pragma once

// Lets a signal that ends the program wait until half-written files are removed.
namespace yoke::io {

/// For the program alone, since a library must leave signals to its host. A second signal does not
/// wait. A limit on the size of files also becomes an error of the write, as a full disk is.
void tidy_up_on_signals();

/// While one lives, such a signal is put off.
class UnfinishedFile {
 public:
  UnfinishedFile();
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;
  ~UnfinishedFile();
};

/// Throws Stopped if a signal has been put off.
void stop_if_interrupted();

}  // namespace yoke::io
