#pragma once

#include "yoke/staging/caller_array.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {

/// The equivalent real system of twice the size, for complex unknowns. It keeps 2-norms, so a
/// complex vector is judged as one. A null vector v becomes two, v and iv.
///
/// An entry of a complex matrix becomes the block [re -im; im re], so a Hermitian matrix becomes
/// symmetric. Its nodes have twice the unknowns, and its coordinates are dropped.
///
/// A real matrix becomes two uncoupled copies of itself. Each node is followed by its twin for the
/// imaginary parts, so that blocks, coordinates and real near-null-space modes serve both copies.
/// Each copy has a mesh of edges of its own.
///
/// Both parts of an unknown are in the same field.
class RealForm {
 public:
  /// Collective. `hints` are resolved.
  RealForm(const HostMatrix& matrix, const Hints& hints, const RanksPtr& ranks);

  [[nodiscard]] const HostSystem& system() const { return system_; }
  /// That of the caller's system.
  [[nodiscard]] const Shape& given_shape() const { return given_shape_; }
  /// So many real parts are followed by their imaginary parts; see `CallerArray`.
  [[nodiscard]] int node_rows() const { return node_rows_; }

  /// Takes new values for the same pattern. The array that holds them stays where it is.
  void renew(const HostMatrix& matrix);

 private:
  Shape given_shape_;
  int node_rows_ = 1;
  HostSystem system_;
};

/// Each value's real part and then its imaginary part, as the rows of a real array.
HostArray interleaved(const HostArray& vectors);
/// The reverse.
HostArray complex_form(const HostArray& pairs);

}  // namespace yoke
