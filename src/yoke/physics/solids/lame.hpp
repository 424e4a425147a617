#pragma once

#include "yoke/device/kernel.hpp"

namespace yoke {

/// The Lamé constants of an isotropic material, from Young's modulus and Poisson's ratio. In plane
/// stress, a thin sheet is free to thicken, which lowers `swelling_modulus` and `lambda`.
struct Lame {
  double young;
  double poisson;
  bool is_plane_stress = false;

  /// The shear modulus.
  [[nodiscard]] YOKE_KERNEL double mu() const { return young / (2 + 2 * poisson); }
  /// The stress that suppresses a thermal strain of one. In a solid it is three bulk moduli.
  [[nodiscard]] YOKE_KERNEL double swelling_modulus() const {
    return young / (is_plane_stress ? 1 - poisson : 1 - 2 * poisson);
  }
  [[nodiscard]] YOKE_KERNEL double lambda() const {
    return swelling_modulus() * poisson / (1 + poisson);
  }
  /// The `lambda` of a solid, rounded otherwise. Explicit steps use this one, so that a run from a
  /// stored checkpoint has the same bits as one that was never stopped.
  [[nodiscard]] YOKE_KERNEL double lambda_from_mu() const {
    return 2 * mu() * poisson / (1 - 2 * poisson);
  }
};

}  // namespace yoke
