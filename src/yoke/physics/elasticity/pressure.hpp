#pragma once

#include "yoke/physics/case/sides.hpp"
#include "yoke/physics/elasticity/pressure_kernels.hpp"

namespace yoke {

/// Displacements alone lock as Poisson's ratio nears a half. So most of the bulk modulus acts
/// through an unknown p of its own, which is positive in tension:
///
///     A u + B' p = f,    B u - C p = g,
///
/// where A is the stiffness of a solid that is easily compressed, B the divergence, C the
/// compliance of the modulus that A lacks, and g the growth by heat. p is linear in each cell, and
/// continuous but where the material jumps. With a quadratic u that is the pair of Taylor and Hood.
/// A linear u needs the term in C of Dohrmann and Bochev, "A stabilized finite element method for
/// the Stokes problem based on polynomial pressure projections".
///
/// A vector of pressures has room for the most sides at each node. All of it is collective.
class ElasticPressure {
 public:
  using MaterialsOfPart = std::function<ElasticMaterials(int part, const PressureView&)>;

  /// `space` must outlive it. p starts at zero.
  ElasticPressure(const Space& space, const Tabulation& tables, const Sides& sides,
                  const MaterialsOfPart& materials);

  [[nodiscard]] Vector<double>& values() { return values_; }
  [[nodiscard]] const Vector<double>& values() const { return values_; }
  [[nodiscard]] const Vector<double>& side_materials() const { return side_materials_; }
  /// For the cells around the rows of a part. The values' ghosts must be up to date.
  [[nodiscard]] PressureView on(int part) const;
  /// For those two vectors as a `Neighbourhood` gives them.
  [[nodiscard]] PressureView on(Device& device, const double* values,
                                const double* side_materials) const {
    return {bases_.on(device), most_sides_, side_materials, values};
  }

  /// B' p.
  [[nodiscard]] Vector<double> push(const Vector<double>& pressure) const;
  /// B u - C p - g, with the present p.
  [[nodiscard]] Vector<double> mismatch(const Vector<double>& displacement) const {
    return rows(Kind::mismatch, displacement, values_);
  }
  /// B u + C p.
  [[nodiscard]] Vector<double> response(const Vector<double>& displacement,
                                        const Vector<double>& pressure) const {
    return rows(Kind::response, displacement, pressure);
  }
  /// W p, where W is C and a mass matrix over the moduli of A. It bounds B A^-1 B' + C from above,
  /// and from below whatever the cells' size and Poisson's ratio.
  [[nodiscard]] Vector<double> mass(const Vector<double>& pressure) const {
    return rows(Kind::mass, {}, pressure);
  }
  [[nodiscard]] Vector<double> inverse_diagonal_of_mass() const {
    return rows(Kind::inverse_diagonal, {}, {});
  }

 private:
  using Kind = PressureRows::Kind;

  [[nodiscard]] Vector<double> rows(Kind kind, const Vector<double>& displacement,
                                    const Vector<double>& pressure) const;

  const Space& space_;
  int most_sides_;
  Mirrored<Basis> bases_;
  Vector<double> side_materials_;  // Empty if no node has two sides.
  Vector<double> values_;
  std::vector<Buffer<double>> integrals_;
  std::vector<Buffer<Index>> places_;
  std::vector<PressureTerms> terms_;
};

}  // namespace yoke
