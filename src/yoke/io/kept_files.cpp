#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"
#include "yoke/io/streams/replacement.hpp"

namespace yoke {

namespace fs = std::filesystem;

void KeptFiles::keep(const fs::path& file, std::string_view role) {
  files_.emplace_back(file, role);
}

void KeptFiles::check(const fs::path& output) const {
  std::error_code error;
  // A terminal or /dev/null holds nothing that could be lost.
  if (fs::is_character_file(output, error)) return;
  const fs::path destination = io::destination_of(output);
  for (const auto& [file, role] : files_) {
    if (fs::equivalent(output, file, error) ||
        (!destination.empty() && destination == io::destination_of(file))) {
      io::refuse("{}: writing it would overwrite {}", output.string(), role);
    }
  }
}

void KeptFiles::check_all(const fs::path& folder,
                          const std::function<bool(const std::string&)>& is_written) const {
  const auto check_name = [&](const fs::path& file) {
    if (is_written(file.filename().string())) check(folder / file.filename());
  };
  for (const auto& kept : files_) check_name(io::destination_of(kept.first));
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder / ".", error)) check_name(entry.path());
}

}  // namespace yoke
