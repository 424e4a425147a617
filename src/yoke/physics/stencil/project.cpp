#include "yoke/physics/stencil/project.hpp"

#include <fstream>
#include <sstream>

#include "yoke/io/errors.hpp"
#include "yoke/io/files.hpp"

namespace yoke {
namespace {

namespace fs = std::filesystem;

// It has a line for each file that was written.
constexpr const char* record_name = ".yoke-generated";

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  if (std::error_code error; fs::is_regular_file(path, error))
    text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

std::string record_line(const std::string& name, const std::string& text) {
  return fmt::format("{:016x} {}\n", std::hash<std::string>()(text), name);
}

void check_way(const fs::path& folder, const std::string& name, const std::string& text,
               const std::string& record) {
  const fs::path path = folder / name;
  std::error_code error;
  for (fs::path above = path.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (fs::exists(fs::symlink_status(above, error)) && !fs::is_directory(above, error)) {
      io::refuse("{}: this is no folder", above.string());
    }
  }
  const fs::file_status status = fs::symlink_status(path, error);
  if (!fs::exists(status)) return;
  const std::string old = contents_of(path);
  if (fs::is_regular_file(status) &&
      (old == text || record.find(record_line(name, old)) != std::string::npos)) {
    return check_writable(path);
  }
  io::refuse(
      "{}: this is not as Yoke generated it, and would be lost; move it away, or name another "
      "folder",
      path.string());
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    io::at_place(folder.string(),
                 [&] { io::throw_system_error("make the folder", error.value()); });
}

}  // namespace

const StencilCase& case_to_generate(const Case& given) {
  if (const auto* own = dynamic_cast<const StencilCase*>(&given)) return *own;
  io::refuse("{}: only a case with problem.physics = 'stencil' can be generated", given.name);
}

int generate_project(const StencilCase& given, stencil::Target target, const fs::path& folder) {
  if (folder.empty()) io::refuse("the name of the folder is empty");
  if (const std::string obstacle = stencil::obstacle_in(given.settings.solver); !obstacle.empty()) {
    io::refuse("{}: {}, but {}", given.name, obstacle, stencil::generated_methods);
  }
  std::vector<stencil::NamedPlace> probes;
  probes.reserve(given.probes.size());
  for (const Probe& probe : given.probes) {
    probes.push_back({probe.name, {probe.position[0], probe.position[1], probe.position[2]}});
  }
  const stencil::Files files = stencil::print_project(
      stencil::design_for(given.model, given.analysis, given.settings), probes, target);

  std::string record = contents_of(folder / record_name);
  for (const auto& [name, text] : files) check_way(folder, name, text, record);
  // The record comes first and keeps its old lines, so that a run that is killed can be repeated.
  for (const auto& [name, text] : files) {
    if (record.find(record_line(name, text)) == std::string::npos)
      record += record_line(name, text);
  }
  make_folder(folder);
  write_text(folder / record_name, record);
  for (const auto& [name, text] : files) {
    make_folder((folder / name).parent_path());
    // A file that keeps its date need not be compiled again.
    if (contents_of(folder / name) != text) write_text(folder / name, text);
  }
  return static_cast<int>(files.size());
}

}  // namespace yoke
