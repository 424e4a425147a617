#include "commands.hpp"
#include "text_output.hpp"
#include "yoke/io/files.hpp"
#include "yoke/physics/case_file.hpp"
#include "yoke/physics/run.hpp"
#include "yoke/physics/stencil/project.hpp"

namespace yoke {

void run_generate(const GenerateArguments& arguments) {
  using stencil::Target;
  const Target target = arguments.target == "sycl"   ? Target::sycl
                        : arguments.target == "cuda" ? Target::cuda
                                                     : Target::openmp;
  const auto read = read_case(arguments.case_file, {.assignments = arguments.overrides});
  const StencilCase& given = case_to_generate(*read);
  // The project's other files replace only what Yoke generated.
  inputs_of(given, {.case_file = arguments.case_file})
      .check_all(arguments.folder,
                 [](const std::string& name) { return name == ".yoke-generated"; });
  const int files = generate_project(given, target, arguments.folder);
  if (!given.analysis.has_spacings) {
    print(stderr, std::string("yoke: warning: ") + stencil::spacings_advice + "\n");
  }
  if (arguments.quiet) return;
  print(stdout, "Wrote " + std::to_string(files) + " files to " + arguments.folder +
                    ". To build and run them there:\n  cmake -S . -B build" +
                    (target == Target::sycl ? " -DCMAKE_CXX_COMPILER=icpx" : "") +
                    " && cmake --build build && build/solver\n");
}

}  // namespace yoke
