#include "yoke/io/streams/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "yoke/io/errors.hpp"

namespace yoke::io {

MappedFile::MappedFile(const std::filesystem::path& path)
    : size_(std::filesystem::file_size(path)) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) throw_system_error("open it", errno);
  first_ = mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
  const int error = errno;
  close(file);
  if (first_ == MAP_FAILED) throw_system_error("read it", error);
}

MappedFile::~MappedFile() { munmap(first_, size_); }

}  // namespace yoke::io
