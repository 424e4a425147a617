#pragma once

#include <functional>

#include "yoke/fem/space.hpp"
#include "yoke/fem/tabulation.hpp"
#include "yoke/sparse/matrix.hpp"

// A physics says what is integrated at each quadrature point. Each row then gathers from its cells,
// in their order, so that no two threads add to one value and the bits repeat.
namespace yoke {

/// In reference coordinates, and times the point's weight.
struct alignas(16) PointTerms {
  std::array<double, 6> stiffness;  // xx, yy, zz, xy, xz and yz, between two gradients.
  double mass;                      // Between two values.
  double load;

  /// For `assemble_flux`: a vector that multiplies the test function's derivatives.
  static YOKE_KERNEL PointTerms of_flux(const Position& flux) {
    return {{flux[0], flux[1], flux[2]}, 0, 0};
  }
  /// From `between(a, b)`, for two reference axes.
  template <class Between>
  static YOKE_KERNEL PointTerms of_stiffness(const Between& between, double mass = 0,
                                             double load = 0) {
    return {
        {between(0, 0), between(1, 1), between(2, 2), between(0, 1), between(0, 2), between(1, 2)},
        mass,
        load};
  }

  [[nodiscard]] YOKE_KERNEL Position flux(const Position& gradient) const {
    return {inner(Position{stiffness[0], stiffness[3], stiffness[4]}, gradient),
            inner(Position{stiffness[3], stiffness[1], stiffness[5]}, gradient),
            inner(Position{stiffness[4], stiffness[5], stiffness[2]}, gradient)};
  }
};

/// Room for the terms of some consecutive cells of a part.
struct CellTerms {
  Index first;
  Index end;
  int stride;
  PointTerms* terms;

  YOKE_KERNEL PointTerms* operator[](Index cell) const {
    return terms + GlobalIndex{cell - first} * stride;
  }
};

using Integrand = std::function<void(int part, const CellTerms& room)>;

/// Collective: a matrix with an entry for each two unknowns of a cell. Its values are not yet set.
Matrix<double> make_matrix(const Space& space);

/// Overwrites the matrix and the load. Either may be null.
void assemble(const Space& space, const Tabulation& tables, const Integrand& integrand,
              Matrix<double>* matrix, Vector<double>* load);

void assemble_flux(const Space& space, const Tabulation& tables, const Integrand& integrand,
                   Vector<double>& load);

}  // namespace yoke
