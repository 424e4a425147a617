#include "yoke/physics/case_stencil.hpp"

namespace yoke {

void read_stencil(const Entry& top, const std::filesystem::path& /*folder*/, Case& /*read*/) {
  top.find("problem")->find("physics")->refuse(
      "problem.physics = 'stencil' is not in this version of Yoke");
}

}  // namespace yoke
