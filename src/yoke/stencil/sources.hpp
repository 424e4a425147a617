#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/stencil/design.hpp"

// Source files for a design. Those in `runtime` and `target` are the same for all, and are compiled
// into Yoke as text. Those in `printed` are printed for each.
namespace yoke::stencil {

enum class Target { sycl, cuda, openmp };

/// Contents by path.
using Files = std::map<std::string, std::string>;

/// In the order of `Kernel`. Empty for one that the design lacks, or that only runs inside another.
std::vector<std::string> kernel_names(const Design& design);

/// The kernels. With `can_launch`, CUDA's come with host code.
Files print_kernels(const Design& design, Target target, bool can_launch);
std::string kernel_file(Target target);

/// A header of Yoke's namespace with one include.
std::string header_with(std::string_view include, std::string_view body);

/// The kernels as one text that includes nothing of Yoke's.
std::string kernel_source(const Design& design, Target target);

struct NamedPlace {
  std::string name;
  Place place;
};

/// A project that needs nothing of Yoke, and builds the program `solver`.
Files print_project(const Design& design, const std::vector<NamedPlace>& probes, Target target);

}  // namespace yoke::stencil
