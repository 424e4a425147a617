#include "yoke/physics/dynamics/mass_lumping.hpp"

#include <algorithm>

#include "yoke/physics/dynamics/quadratic.hpp"

namespace yoke {
namespace {

/// The integrals of a tetrahedron's shape functions would be negative at its corners. These shares
/// are those of Hinton, Rock and Zienkiewicz, "A note on mass lumping and related processes in the
/// finite element method".
template <std::size_t Nodes>
NodeVolumes quadratic_volumes(const ElementMesh& mesh, Index element) {
  using Rule = QuadraticRule<double, Nodes>;
  AtCorners<double, Nodes> x{};
  std::ranges::transform(mesh.nodes_of(element), x.begin(),
                         [&](Index node) { return mesh.positions[node]; });
  const typename Rule::AtPoints tangents = Rule::slopes(x);
  double volume = 0;
  for (int q = 0; q < Rule::points; ++q) volume += Rule::weight(q) * determinant(tangents[q]);
  NodeVolumes volumes{};
  for (int i = 0; i < mesh.corners; ++i) volumes[i] = Rule::share_of_mass(i) * std::fabs(volume);
  return volumes;
}

}  // namespace

NodeVolumes node_volumes(const ElementMesh& mesh, Index element) {
  if (mesh.corners == 10) return quadratic_volumes<10>(mesh, element);
  if (mesh.corners == 27) return quadratic_volumes<27>(mesh, element);
  AtCorners<double, 8> x{};
  std::ranges::transform(mesh.nodes_of(element), x.begin(),
                         [&](Index node) { return mesh.positions[node]; });
  NodeVolumes volumes{};
  if (mesh.corners == 4) {
    std::fill_n(volumes.begin(), 4,
                std::fabs(determinant<double>({x[1] - x[0], x[2] - x[0], x[3] - x[0]})) / 24);
    return volumes;
  }
  using Rule = HexahedronRule<double>;
  const auto tangents = Rule::slopes(x);
  for (int point = 0; point < 8; ++point) {
    const double volume = std::fabs(determinant(Rule::at(tangents, point))) / 8;
    for (int place = 0; place < 8; ++place) {
      double share = 1;
      for (int d = 0; d < 3; ++d)
        share *= ((place ^ point) >> d & 1) != 0 ? Rule::far : 1 - Rule::far;
      volumes[Rule::corner(0, place >> 1, place & 1)] += share * volume;
    }
  }
  return volumes;
}

}  // namespace yoke
