#pragma once

#include <filesystem>
#include <string_view>

namespace yoke::io {

/// The bytes of a file on a disk. Only those that are looked at take memory.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(first_), size_}; }

 private:
  std::size_t size_;
  void* first_;
};

}  // namespace yoke::io
