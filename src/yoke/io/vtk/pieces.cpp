#include "yoke/io/vtk/pieces.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "yoke/io/file_access.hpp"
#include "yoke/io/vtk/vtu.hpp"

namespace yoke::io {
namespace {

namespace fs = std::filesystem;

std::string piece_name(int run, int rank) { return fmt::format("run{}_rank{}.vtu", run, rank); }

/// Zero for a file that is no piece.
int run_of(const std::string& name) {
  const auto number_after = [&](std::size_t start) {
    int number = 0;
    std::from_chars(name.data() + std::min(start, name.size()), name.data() + name.size(), number);
    return number;
  };
  const int run = number_after(3);
  return run > 0 && name == piece_name(run, number_after(name.find("rank") + 4)) ? run : 0;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code no_folder;
  return {fs::directory_iterator(folder, no_folder), fs::directory_iterator()};
}

}  // namespace

Pieces::Pieces(fs::path index) : index_(std::move(index)), folder_(index_) {
  const fs::path name = index_.extension() == ".pvtu" ? index_.stem() : index_.filename();
  folder_.replace_filename(name.string() + "_pieces");
}

bool Pieces::is_piece(const std::string& name) { return run_of(name) > 0; }

void Pieces::check_writable() const {
  std::error_code unknown;
  if (fs::is_symlink(index_, unknown)) {
    refuse("{}: this is a link, but an index finds its pieces beside it; name the file itself",
           index_.string());
  }
  if (!is_xml_text(folder_.filename().string()))
    refuse("{}: an index can name its pieces only in printable UTF-8", index_.string());
  if (fs::symlink_status(folder_, unknown).type() == fs::file_type::not_found) return;
  if (unknown) refuse("{}: {}", folder_.string(), unknown.message());
  if (!fs::is_directory(folder_, unknown))
    refuse("{}: this is a file, but the pieces need a folder of that name", folder_.string());
  yoke::check_writable(folder_ / piece_name(new_run(), 0));
}

int Pieces::new_run() const {
  int last = 0;
  for (const fs::path& file : files_in(folder_))
    last = std::max(last, run_of(file.filename().string()));
  return last % std::numeric_limits<int>::max() + 1;
}

fs::path Pieces::place_for(int run, int rank) const {
  for_file(folder_, [&] { fs::create_directories(folder_); });
  return folder_ / piece_name(run, rank);
}

void Pieces::publish(int run, const std::vector<int>& ranks, const MeshFields& fields) const {
  std::vector<std::string> sources;
  sources.reserve(ranks.size());
  for (const int rank : ranks)
    sources.push_back((folder_.filename() / piece_name(run, rank)).string());
  write_text(index_, pvtu_text(sources, fields));
  for (const fs::path& file : files_in(folder_)) {
    std::error_code stays;
    if (const int own = run_of(file.filename().string()); own > 0 && own != run)
      fs::remove(file, stays);
  }
}

}  // namespace yoke::io
