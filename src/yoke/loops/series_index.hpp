#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace yoke {

/// As "bar_0003.vtu" for "bar.pvd".
std::filesystem::path file_of_series(std::filesystem::path series, std::size_t number);

/// The .pvd file that lists a series for ParaView. It is whole after each entry, and an entry takes
/// the same time however many came before.
class SeriesIndex {
 public:
  /// `earlier` are the times of the files that are there already. It writes nothing yet.
  SeriesIndex(const std::filesystem::path& path, std::span<const double> earlier);

  void add(const std::filesystem::path& path, std::size_t number, double time);

 private:
  std::string text_;  // All but the closing tags.
  bool is_written_ = false;
};

}  // namespace yoke
