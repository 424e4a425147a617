#include "commands.hpp"
#include "text_output.hpp"
#include "yoke/io/files.hpp"
#include "yoke/physics/case/case_file.hpp"
#include "yoke/physics/stencil/project.hpp"
#include "yoke/physics/stencil/stencil.hpp"

namespace yoke {

void run_generate(const GenerateArguments& arguments) {
  using stencil::Target;
  const Target target = arguments.target == "sycl"   ? Target::sycl
                        : arguments.target == "cuda" ? Target::cuda
                                                     : Target::openmp;
  const Case given = read_case(arguments.case_file, {.assignments = arguments.overrides});
  // The project's other files replace only what Yoke generated.
  KeptFiles kept;
  kept.keep(arguments.case_file, "the case");
  if (given.stencil) {
    for (const auto& file : given.stencil->files) kept.keep(file, "an input of the case");
  }
  kept.check_all(arguments.folder,
                 [](const std::string& name) { return name == ".yoke-generated"; });
  const int files = generate_project(given, target, arguments.folder);
  if (!given.stencil->analysis.has_spacings) {
    print(stderr, std::string("yoke: warning: ") + stencil::spacings_advice + "\n");
  }
  if (arguments.quiet) return;
  print(stdout, "Wrote " + std::to_string(files) + " files to " + arguments.folder +
                    ". To build and run them there:\n  cmake -S . -B build" +
                    (target == Target::sycl ? " -DCMAKE_CXX_COMPILER=icpx" : "") +
                    " && cmake --build build && build/solver\n");
}

}  // namespace yoke
