#pragma once

#include <optional>

#include "yoke/methods/direct/analysis.hpp"
#include "yoke/sparse/ordering/separators.hpp"

namespace yoke {

class SystemProfile;

/// What a direct solve would cost. It pays for a better forecast only when a question needs one:
/// first the count of entries, then an estimate of the separators, and last the ordering itself.
/// All members are collective, and all times come from counts.
class FactorForecast {
 public:
  /// Whether the factors fit, and take at most `seconds` from now on. The estimate is far too high
  /// for a network, so the matrix is ordered in spite of it if that takes at most `spare_seconds`.
  bool takes_at_most(const SystemProfile& profile, double seconds, double spare_seconds);
  bool fits(const SystemProfile& profile);
  /// About the memory of the factors, once `fits` has been asked.
  [[nodiscard]] double bytes() const;

 private:
  const FillEstimate& estimate(const SystemProfile& profile);
  const FactorCost& analysed(const SystemProfile& profile);

  /// It is asked at each iteration, so what takes a reduction between the ranks is kept.
  struct Seconds {
    double ordering;
    double least;  // With no fill at all. Infinite if the matrix cannot be gathered.
    std::optional<double> factoring = {};
  };

  std::optional<Seconds> seconds_;
  std::optional<FillEstimate> estimate_;
  std::optional<FactorCost> cost_;
};

}  // namespace yoke
