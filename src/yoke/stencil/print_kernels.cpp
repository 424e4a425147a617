#include <fmt/format.h>

#include "yoke/stencil/print_formula.hpp"
#include "yoke/stencil/sources.hpp"

// The one description of the kernels, and a printer for each target. Their bodies are in `target`.
namespace yoke::stencil {
namespace {

struct Parameter {
  std::string_view type;  // It is only read if that is const.
  std::string_view name;
};

enum class Form { sweep, reduction, team };

struct Description {
  Kernel kernel;
  std::string_view name;
  std::string_view body;
  Form form;
  std::vector<Parameter> fields;

  [[nodiscard]] bool runs_on_small_levels() const {
    return kernel < Kernel::tabulate || kernel == Kernel::coarse_solve;
  }
};

std::vector<Description> kernels_of(const Design& design) {
  constexpr std::string_view out = "Real", in = "const Real", exact = "const double";
  constexpr Parameter u{in, "u"}, f{in, "f"}, data{in, "data"}, sums{"Sums", "sums"};
  using enum Kernel;
  using enum Form;
  // clang-format off
  std::vector<Description> kernels{
      {start, "start", "Start", sweep, {{out, "u"}, f, data}},
      {smooth, "smooth", "Smooth", sweep, {{out, "u"}, f, data}},
      {jacobi, "jacobi", "Jacobi", sweep, {{out, "change"}, u, f, data}},
      {residual, "residual", "Residual", sweep, {{out, "r"}, u, f, data}},
      {restrict_halved, "restrict_halved", "RestrictHalved", sweep, {{out, "coarse"}, {in, "fine"}}},
      {restrict_any, "restrict_any", "RestrictAny", sweep, {{out, "coarse"}, {in, "fine"}}},
      {prolong_halved, "prolong_halved", "ProlongHalved", sweep, {{out, "fine"}, {in, "coarse"}}},
      {interpolate, "interpolate", "Interpolate", sweep, {{out, "to"}, {in, "from"}}},
      {combine, "combine", "Combine", sweep, {{out, "to"}, {in, "from"}}},
      {fill_ghosts, "fill_ghosts", "FillGhosts<Real>", sweep, {{out, "u"}, {in, "rises"}}},
      {tabulate, "tabulate", "Tabulate<Real>", sweep, {{out, "data"}}},
      {fill_ghosts_double, "fill_ghosts_double", "FillGhosts<double>", sweep,
       {{"double", "u"}, {exact, "rises"}}},
      {tabulate_double, "tabulate_double", "Tabulate<double>", sweep, {{"double", "data"}}},
      {advance, "advance", "Advance", reduction,
       {{"double", "next"}, {out, "r"}, {exact, "u"}, {in, "e"}, {exact, "f"}, {exact, "data"}, sums}},
      {excess, "excess", "Excess", reduction, {{exact, "u"}, {exact, "f"}, {exact, "data"}, sums}},
      {coarse_solve, "coarse_solve", "CoarseSolve", team,
       {{out, "u"}, f, data, {out, "work"}, {in, "rises"}}},
      {small_levels, "small_levels", "SmallLevels", team, {{"char", "fields"}, {"const Step", "steps"}}},
      {add_groups, "add_groups", "AddGroups", team, {sums}}};
  // clang-format on
  std::erase_if(kernels, [&](const Description& one) {
    const bool tabulates = one.kernel == tabulate || one.kernel == tabulate_double;
    return (tabulates && design.plan.tables == 0) ||
           (one.kernel == start && !design.plan.is_linear);
  });
  return kernels;
}

/// `pattern` for each field, where {0} is its type, {1} its name and {2} its number.
std::string each_field(const Description& kernel, std::string_view pattern, bool with_sums = true) {
  const std::size_t count = kernel.fields.size() - (kernel.form == Form::reduction && !with_sums);
  std::string text;
  for (std::size_t n = 0; n < count; ++n) {
    text += fmt::format(fmt::runtime(pattern), kernel.fields[n].type, kernel.fields[n].name, n);
  }
  return text;
}

std::string case_for(const Description& kernel, std::string_view declaration,
                     const std::string& call) {
  return fmt::format("    case Kernel::{}: {{\n{}      return {};\n    }}\n", kernel.name,
                     each_field(kernel, fmt::format("      {};\n", declaration)), call);
}

std::string switch_over(std::string_view kernel, const std::string& cases,
                        std::string_view otherwise = "") {
  return fmt::format("  switch ({}) {{\n{}    default:\n      return{};\n  }}\n", kernel, cases,
                     otherwise);
}

/// Such as "sweep<Smooth>(step, threads, u, f, data)".
std::string launch_call(const Description& kernel, std::string_view context) {
  constexpr std::string_view launchers[] = {"sweep", "reduce", "in_one_team"};
  return fmt::format("{}<{}>(step, {}{}{})", launchers[static_cast<int>(kernel.form)], kernel.body,
                     context, kernel.form == Form::reduction ? ", sums" : "",
                     each_field(kernel, ", {1}", false));
}

std::string source_with(std::string_view include, std::string_view body) {
  return fmt::format(
      "#include \"yoke/stencil/{}\"\n\nnamespace yoke::stencil {{\n\n{}\n}}  // namespace "
      "yoke::stencil\n",
      include, body);
}

std::string print_small_levels(const std::vector<Description>& kernels) {
  std::string cases;
  for (const Description& kernel : kernels) {
    if (!kernel.runs_on_small_levels()) continue;
    const std::string fields = each_field(kernel, ", {1}");
    cases += case_for(kernel,
                      "{0}* const {1} = reinterpret_cast<{0}*>(fields + step.fields[{2}].offset)",
                      kernel.form == Form::team
                          ? fmt::format("{}<Team>{{team, step{}}}()", kernel.body, fields)
                          : fmt::format("visit_by_team(team, step.box, step.colour, {}{{step{}}})",
                                        kernel.body, fields));
  }
  return header_with("target/coarse_solve.hpp", fmt::format(R"(template <class Team>
STENCIL_KERNEL void run_in_team(const Team& team, const Step& step, char* fields) {{
{}}}

/// All steps of a cycle's small levels, of which there are `option`, in one kernel.
template <class Team>
struct SmallLevels {{
  const Team& team;
  const Step& step;
  char* fields;
  const Step* steps;

  STENCIL_KERNEL void operator()() const {{
    for (int n = 0; n < step.option; ++n) run_in_team(team, steps[n], fields);
  }}
}};
)",
                                                            switch_over("step.kernel", cases)));
}

std::string print_openmp(const std::vector<Description>& kernels) {
  std::string cases;
  for (const Description& kernel : kernels) {
    const std::string call =
        kernel.kernel == Kernel::small_levels ? "run_on_threads(steps, step.option, buffers, 1)"
        : kernel.form == Form::team ? fmt::format("{}<OneThread>{{OneThread{{}}, step{}}}()",
                                                  kernel.body, each_field(kernel, ", {1}"))
                                    : launch_call(kernel, "threads");
    cases += case_for(
        kernel, "[[maybe_unused]] {0}* const {1} = Fields{{step, buffers}}.at<{0}>({2})", call);
  }
  return source_with(
      "target/openmp.hpp",
      fmt::format(R"(void launch(const Step& step, void* const* buffers, int threads) {{
{}}}

extern "C" __attribute__((visibility("default"))) void run_stencil_steps(
    const Step* steps, int count, void* const* buffers, int threads) {{
  run_on_threads(steps, count, buffers, threads);
}}
)",
                  switch_over("step.kernel", cases)));
}

std::string print_sycl(const std::vector<Description>& kernels) {
  std::string cases;
  for (const Description& kernel : kernels) {
    if (kernel.kernel == Kernel::coarse_solve) continue;
    cases += case_for(kernel, "const Access<{0}> {1}(step, {2}, context, handler)",
                      launch_call(kernel, "context, handler"));
  }
  return source_with(
      "target/sycl.hpp",
      fmt::format(
          "void launch(const Step& step, Context& context, sycl::handler& handler) {{\n{}}}\n",
          switch_over("step.kernel", cases)));
}

std::string print_cuda(const std::vector<Description>& kernels, bool can_launch) {
  std::string text;
  std::string cases;
  for (const Description& kernel : kernels) {
    if (kernel.kernel == Kernel::coarse_solve) continue;
    const std::string fields = each_field(kernel, ", {1}", false);
    const std::string call =
        kernel.form == Form::team
            ? fmt::format("{}<Block>{{this_block(), step{}}}()", kernel.body, fields)
            : fmt::format("{}{}{{step{}}})",
                          kernel.form == Form::sweep ? "sweep(step, " : "reduce(step, sums, ",
                          kernel.body, fields);
    text += fmt::format(
        "extern \"C\" __global__ void __launch_bounds__({}) stencil_{}(\n"
        "    const __grid_constant__ Step step{}) {{\n  {};\n}}\n\n",
        kernel.form == Form::team ? "team_threads" : "block_threads", kernel.name,
        each_field(kernel, ", {0}* {1}"), call);
    cases += fmt::format(
        "    case Kernel::{0}:\n      return cudaLaunchKernel(stencil_{0}, groups, threads, "
        "arguments);\n",
        kernel.name);
  }
  text.pop_back();
  if (can_launch) {
    text += fmt::format(
        "\ncudaError_t launch(Kernel kernel, dim3 groups, dim3 threads, void** arguments) "
        "{{\n{}}}\n",
        switch_over("kernel", cases, " cudaErrorInvalidValue"));
  }
  return source_with("target/cuda.hpp", text);
}

std::string print_shape(const Design& design) {
  const Analysis& analysis = design.analysis;
  return header_with(
      "runtime/step.hpp",
      fmt::format(R"(using Real = {};  // Inside the cycle.

inline constexpr int axes = {};
inline constexpr bool is_linear = {};
inline constexpr bool is_uniform = {};  // All points have the same coefficients.
inline constexpr bool uses_cg = {};
inline constexpr int constant_count = {};

// A point's colour is (i + colour_step_y j + colour_step_z k) modulo colours.
inline constexpr int colours = {};
inline constexpr int colour_step_y = {};
inline constexpr int colour_step_z = {};
)",
                  design.plan.is_single ? "float" : "double", design.model.domain.axes,
                  analysis.is_linear, analysis.is_uniform, design.uses_cg,
                  design.plan.levels[0].constants.size(), analysis.colouring.count,
                  analysis.colouring.step_y, analysis.colouring.step_z));
}

}  // namespace

std::string header_with(std::string_view include, std::string_view body) {
  return "#pragma once\n\n" + source_with(include, body);
}

std::string kernel_file(Target target) {
  return target == Target::cuda ? "printed/launch.cu" : "printed/launch.cpp";
}

std::vector<std::string> kernel_names(const Design& design) {
  std::vector<std::string> names(static_cast<int>(Kernel::add_groups) + 1);
  for (const Description& kernel : kernels_of(design)) {
    if (kernel.kernel == Kernel::coarse_solve) continue;
    names[static_cast<int>(kernel.kernel)] = fmt::format("stencil_{}", kernel.name);
  }
  return names;
}

Files print_kernels(const Design& design, Target target, bool can_launch) {
  // In the order of `Target`. CUDA's compilers know the functions by themselves.
  constexpr const char* namespaces[] = {"sycl::", "", "std::"};
  constexpr std::string_view includes[] = {"#include <sycl/sycl.hpp>\n\n", "",
                                           "#include <cmath>\n\n"};
  const char* const math = namespaces[static_cast<int>(target)];
  const std::string stencil = print_stencil(design.model, design.analysis, math).text;
  const bool needs_math = stencil.find(math) != std::string::npos;
  const std::vector<Description> kernels = kernels_of(design);
  return {{"printed/shape.hpp", print_shape(design)},
          {"printed/stencil.hpp",
           fmt::format("#pragma once\n\n{}{}", needs_math ? includes[static_cast<int>(target)] : "",
                       source_with("target/coefficients.hpp", stencil))},
          {"printed/small_levels.hpp", print_small_levels(kernels)},
          {kernel_file(target), target == Target::sycl   ? print_sycl(kernels)
                                : target == Target::cuda ? print_cuda(kernels, can_launch)
                                                         : print_openmp(kernels)}};
}

}  // namespace yoke::stencil
