#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <string_view>

namespace yoke::io {

class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, bool gzipped);

  void write(std::string_view bytes);

  /// The file is whole only once this returns: a full disk may show no earlier.
  void close();

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace yoke::io
