#include <fmt/format.h>

#include <cctype>
#include <set>

#include "yoke/core/version.hpp"
#include "yoke/stencil/fixed_files.hpp"
#include "yoke/stencil/print_formula.hpp"
#include "yoke/stencil/sources.hpp"

namespace yoke::stencil {
namespace {

constexpr std::string_view own_include = "#include \"yoke/stencil/";
constexpr std::string_view target_names[] = {"sycl", "cuda", "openmp"};

Files with_fixed_files(Files files) {
  for (const auto& [path, text] : fixed_files()) files.emplace(path, text);
  return files;
}

/// Gives `visit` each line of a text, and the path of the file of ours that it includes, if any.
template <class Visit>
void for_each_line(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    const std::string_view path =
        line.starts_with(own_include) ? line.substr(own_include.size()) : "";
    visit(line, std::string(path.substr(0, path.find('"'))));
  }
}

void write_out(const Files& files, const std::string& path, std::set<std::string>& seen,
               std::string& text) {
  if (!seen.insert(path).second) return;
  for_each_line(files.at(path), [&](std::string_view line, const std::string& included) {
    if (!included.empty()) return write_out(files, included, seen, text);
    if (line != "#pragma once") (text += line) += '\n';
  });
}

/// Takes a file and all that it includes, which then lie at the top of the project.
void take(const Files& files, const std::string& path, Files& taken) {
  if (!taken.try_emplace(path).second) return;
  std::string text;
  for_each_line(files.at(path), [&](std::string_view line, const std::string& included) {
    if (!included.empty()) take(files, included, taken);
    text +=
        included.empty() ? fmt::format("{}\n", line) : fmt::format("#include \"{}\"\n", included);
  });
  taken[path] = text;
}

std::string list_of(const Counts& counts) {
  return fmt::format("{{{}, {}, {}}}", counts[0], counts[1], counts[2]);
}

std::string list_of(std::span<const double> numbers) {
  std::string text;
  for (const double number : numbers) text += (text.empty() ? "" : ", ") + literal(number);
  return "{" + text + "}";
}

/// A C++ string that holds a JSON string. Only letters, digits and '_' stay as they are.
std::string json_literal(const std::string& name) {
  std::string text;
  for (const unsigned char c : name) {
    const bool is_plain = c < 0x80 && (std::isalnum(c) != 0 || c == '_');
    text += is_plain   ? std::string(1, static_cast<char>(c))
            : c < 0x80 ? fmt::format("\\\\u{:04x}", c)
                       : fmt::format("\\{:03o}", c);
  }
  return R"("\")" + text + R"(\"")";
}

class CasePrinter {
 public:
  explicit CasePrinter(const Design& design) : design_(design), domain_(design.model.domain) {}

  std::string print(const std::vector<NamedPlace>& probes) {
    std::string text = problem_lines();
    std::string files;
    for (const int field : fields_) {
      files += fmt::format("  const auto file_{0} = read_values(folder + \"/{1}\", domain);\n",
                           field, data_file(field));
    }
    text = domain_lines() + files + "\n" + text + "\n" + plan_lines();
    for (const auto& [name, place] : probes) {
      text += fmt::format("  given.probes.push_back({{{}, {}}});\n", json_literal(name),
                          list_of(place));
    }
    return header_with(
        "target/program.hpp",
        fmt::format(R"(inline Case make_case([[maybe_unused]] const std::string& folder) {{
  Case given{{"{}", {{}}, {{}}, {{}}}};
{}  return given;
}}
)",
                    version(), text));
  }

  [[nodiscard]] const std::set<int>& fields() const { return fields_; }
  static std::string data_file(int field) { return fmt::format("file_{}.f64", field); }

 private:
  [[nodiscard]] std::string domain_lines() const {
    constexpr std::string_view sides[] = {"value", "derivative", "periodic"};
    std::string text = fmt::format(
        "  Domain domain;\n  domain.axes = {};\n  domain.cells = {};\n  domain.lower = {};\n  "
        "domain.upper = {};\n",
        domain_.axes, list_of(domain_.cells), list_of(domain_.lower), list_of(domain_.upper));
    for (int axis = 0; axis < domain_.axes; ++axis) {
      text += fmt::format("  domain.sides[{}] = {{Side::{}, Side::{}}};\n", axis,
                          sides[static_cast<int>(domain_.sides[axis][0])],
                          sides[static_cast<int>(domain_.sides[axis][1])]);
    }
    return text;
  }

  std::string function(std::string_view name, const Formula& formula) {
    const auto name_of = [&](const Formula& part) -> std::optional<std::string> {
      if (part.operation() != Operation::variable) return {};
      const Variable variable = part.variable();
      if (const auto axis = axis_of_spacing(variable))
        return literal(domain_.spacing(domain_.cells)[*axis]);
      const auto value = grid_value_of(variable);
      if (!value) return fmt::format("at.place[{}]", static_cast<int>(variable));
      fields_.insert(value->field);
      return fmt::format("(*file_{})[domain.number_near(at.index, {})]", value->field,
                         list_of(value->offset));
    };
    return fmt::format(
        "{{\"{}\", [=]([[maybe_unused]] const Corner& at) {{\n    return {};\n  }}}}", name,
        printed(formula, {"double", "std::", name_of}));
  }

  std::string problem_lines() {
    const Model& model = design_.model;
    std::string text = "  Problem& problem = given.problem;\n  problem.domain = domain;\n";
    const auto add = [&](std::string_view key, std::string_view name, const Formula& formula) {
      text += fmt::format("  problem.{} = Function{};\n", key, function(name, formula));
    };
    add("source", "problem.source", design_.analysis.source);
    if (model.initial) add("initial", "initial.value", model.initial->formula);
    if (model.exact) add("exact", "output.exact", model.exact->formula);
    for (const auto& [axis, end, given] : model.faces) {
      const std::string name = fmt::format("boundary.{}{}", "xyz"[axis], end == 0 ? "min" : "max");
      text += fmt::format("  problem.faces.push_back({{{}, {}, {}}});\n", axis, end,
                          function(name, given.formula));
    }
    for (const int field : design_.analysis.fields) {
      fields_.insert(field);
      text += fmt::format("  problem.files.push_back(file_{});\n", field);
    }
    return text;
  }

  [[nodiscard]] std::string plan_lines() const {
    const Plan& plan = design_.plan;
    constexpr std::string_view shapes[] = {"v", "w", "f", "full"};
    std::string text = "  // The kernels were generated for these.\n  Plan& plan = given.plan;\n";
    const auto add = [&](std::string_view key, const auto& value) {
      text += fmt::format("  plan.{} = {};\n", key, value);
    };
    for (const auto& [cells, entries, constants] : plan.levels) {
      text += fmt::format("  plan.levels.push_back({{{}, {}, {}}});\n", list_of(cells), entries,
                          list_of(constants));
    }
    add("ghosts", list_of(plan.ghosts));
    add("colouring",
        list_of(Counts{plan.colouring.count, plan.colouring.step_y, plan.colouring.step_z}));
    add("tables", plan.tables);
    add("is_linear", plan.is_linear);
    add("is_single", plan.is_single);
    add("is_singular", plan.is_singular);
    text += "\n  // These may be changed.\n";
    add("cycle", fmt::format("CycleShape::{}", shapes[static_cast<int>(plan.cycle)]));
    add("is_jacobi", plan.is_jacobi);
    add("is_symmetric_sweep", plan.is_symmetric_sweep);
    add("omega", literal(plan.omega));
    add("pre", plan.pre);
    add("post", plan.post);
    add("coarse_rtol", literal(plan.coarse_rtol));
    add("coarse_iterations", plan.coarse_iterations);
    add("small_level", plan.small_level);
    add("rtol", literal(plan.rtol));
    add("atol", literal(plan.atol));
    add("reduction", literal(plan.reduction));
    add("has_tolerance", plan.has_tolerance);
    add("min_iterations", plan.min_iterations);
    add("max_iterations", plan.max_iterations);
    if (plan.iterations) add("iterations", *plan.iterations);
    return text;
  }

  const Design& design_;
  const Domain& domain_;
  std::set<int> fields_;
};

std::string print_main(Target target) {
  return fmt::format(R"(#include "yoke/stencil/printed/case.hpp"
#include "yoke/stencil/target/{}_machine.hpp"

int main(int count, char** arguments) {{
  using namespace yoke::stencil;
  return run_program<TargetMachine>(count, arguments, make_case);
}}
)",
                     target_names[static_cast<int>(target)]);
}

std::string print_cmake(Target target) {
  // In the order of `Target`.
  constexpr std::string_view starts[] = {
      R"(# Name a SYCL 2020 compiler, as in: cmake -S . -B build -DCMAKE_CXX_COMPILER=icpx
project(solver LANGUAGES CXX)
)",
      R"(# Code for the H100, and PTX that any GPU since Turing can run.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90-real)
endif()
project(solver LANGUAGES CXX CUDA)
)",
      "project(solver LANGUAGES CXX)\n"};
  constexpr std::string_view ends[] = {
      R"(
set(SYCL_FLAGS -fsycl CACHE STRING "What makes the compiler read SYCL")
target_compile_options(solver PRIVATE ${SYCL_FLAGS})
target_link_options(solver PRIVATE ${SYCL_FLAGS})
if(CMAKE_CXX_COMPILER_ID STREQUAL IntelLLVM)
  # Its default would drop the tests for numbers that are not finite.
  target_compile_options(solver PRIVATE -fp-model=precise)
  # Then the device compiles only the kernels that run.
  target_link_options(solver PRIVATE -fsycl-device-code-split=per_kernel)
  get_filename_component(programs ${CMAKE_CXX_COMPILER} DIRECTORY)
  set_target_properties(solver PROPERTIES BUILD_RPATH ${programs}/../lib)
endif()
)",
      R"(
find_package(CUDAToolkit 12 REQUIRED)
target_link_libraries(solver PRIVATE CUDA::cudart_static)
# The host's threads only evaluate the source and the boundary values.
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(solver PRIVATE OpenMP::OpenMP_CXX)
endif()
)",
      R"(
find_package(OpenMP REQUIRED)
target_link_libraries(solver PRIVATE OpenMP::OpenMP_CXX)
set(KERNEL_FLAGS -O2 -march=native -fno-math-errno -fno-trapping-math CACHE STRING "For the kernels")
set_source_files_properties(printed/launch.cpp PROPERTIES COMPILE_OPTIONS "${KERNEL_FLAGS}")
)"};
  return fmt::format(R"(# A multigrid solver for one stencil, generated by Yoke {}.
cmake_minimum_required(VERSION 3.18)
{}
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_executable(solver main.cpp {}
  runtime/hierarchy.cpp runtime/problem.cpp runtime/solver.cpp)
set_target_properties(solver PROPERTIES CXX_STANDARD 17{})
target_include_directories(solver PRIVATE .)
target_compile_definitions(solver PRIVATE STENCIL_DATA_FOLDER="${{PROJECT_SOURCE_DIR}}")
{})",
                     version(), starts[static_cast<int>(target)], kernel_file(target),
                     target == Target::cuda ? " CUDA_STANDARD 17" : "",
                     ends[static_cast<int>(target)]);
}

}  // namespace

std::string kernel_source(const Design& design, Target target) {
  std::set<std::string> seen;
  std::string text;
  write_out(with_fixed_files(print_kernels(design, target, false)), kernel_file(target), seen,
            text);
  return text;
}

Files print_project(const Design& design, const std::vector<NamedPlace>& probes, Target target) {
  Files files = with_fixed_files(print_kernels(design, target, true));
  CasePrinter printer(design);
  files["printed/case.hpp"] = printer.print(probes);
  files["main.cpp"] = print_main(target);
  Files project{{"CMakeLists.txt", print_cmake(target)}};
  take(files, kernel_file(target), project);
  for (const char* source :
       {"main.cpp", "runtime/hierarchy.cpp", "runtime/problem.cpp", "runtime/solver.cpp"}) {
    take(files, source, project);
  }
  for (const int field : printer.fields()) {
    const Values& values = *design.model.files[field - 1];
    project[CasePrinter::data_file(field)].assign(reinterpret_cast<const char*>(values.data()),
                                                  values.size() * sizeof(double));
  }
  return project;
}

}  // namespace yoke::stencil
