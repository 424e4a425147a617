#include "yoke/loops/series_index.hpp"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "yoke/io/files.hpp"
#include "yoke/io/vtk/vtu.hpp"

namespace yoke {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view opening =
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n";
constexpr std::string_view closing = "</Collection>\n</VTKFile>\n";

std::string entry_of(const fs::path& series, std::size_t number, double time) {
  return fmt::format("<DataSet timestep=\"{}\" file=\"{}\"/>\n", time,
                     io::as_attribute(file_of_series(series, number).filename().string()));
}

/// Puts an entry before the closing tags, which start at `place`. Returns false, with the file as
/// it was, if that is another file by now or the disk is full.
bool insert(const fs::path& path, std::size_t place, const std::string& entry) {
  std::error_code error;
  if (fs::file_size(path, error) != place + closing.size()) return false;
  const auto write = [&](const std::string& text) {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(static_cast<std::streamoff>(place)) << text + std::string(closing);
    file.close();
    return !file.fail();
  };
  if (write(entry)) return true;
  write("");
  fs::resize_file(path, place + closing.size(), error);
  return false;
}

}  // namespace

fs::path file_of_series(fs::path series, std::size_t number) {
  return series.replace_filename(fmt::format("{}_{:04}.vtu", series.stem().string(), number));
}

SeriesIndex::SeriesIndex(const fs::path& path, std::span<const double> earlier) : text_(opening) {
  for (std::size_t k = 0; k < earlier.size(); ++k) text_ += entry_of(path, k, earlier[k]);
}

void SeriesIndex::add(const fs::path& path, std::size_t number, double time) {
  const std::size_t place = text_.size();
  const std::string entry = entry_of(path, number, time);
  text_ += entry;
  if (!std::exchange(is_written_, false) || !insert(path, place, entry))
    write_text(path, text_ + std::string(closing));
  is_written_ = true;
}

}  // namespace yoke
