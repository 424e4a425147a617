#include "yoke/io/streams/output_file.hpp"

#include <cerrno>

#include "yoke/io/errors.hpp"
#include "yoke/io/streams/interruption.hpp"

namespace yoke::io {

// Digits shrink little more at the higher levels, which are several times slower. T is plain.
OutputFile::OutputFile(const std::filesystem::path& path, bool gzipped)
    : file_(gzopen(path.c_str(), gzipped ? "wb1" : "wbT"), gzclose) {
  if (!file_) throw_system_error("write it", errno);
}

void OutputFile::write(std::string_view bytes) {
  stop_if_interrupted();
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
    throw_system_error("write it", errno);
  }
}

void OutputFile::close() {
  if (gzclose(file_.release()) != Z_OK) throw_system_error("write it", errno);
}

}  // namespace yoke::io
