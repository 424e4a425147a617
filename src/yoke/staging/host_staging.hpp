#pragma once

#include "yoke/staging/device_plan.hpp"
#include "yoke/staging/staging.hpp"

namespace yoke {

/// A number of rows that each `block_size` among the settings divides.
GlobalIndex common_block(const SolverSettings& solver);

/// Stages a system that is in host memory, for any ranks and devices.
class HostStaging final : public Staging {
 public:
  /// `matrix` must outlive it, and `hints` are resolved. `is_reused` says that the time to start a
  /// GPU does not count.
  HostStaging(const HostMatrix& matrix, Hints hints, const Settings& settings,
              const RunOptions& options, bool is_reused);
  HostStaging(const HostSystem& given, const Settings& settings, const RunOptions& options,
              bool is_reused)
      : HostStaging(given.matrix, static_cast<const Hints&>(given), settings, options, is_reused) {}

  [[nodiscard]] Ranks& ranks() const override { return *ranks_; }
  [[nodiscard]] Index given_rows() const override { return given_rows_; }

  DeviceProblem upload() override;
  void renew(Matrix<double>* uploaded) override;
  bool attempt(const std::function<void()>& work, const std::function<void()>& release) override;
  void describe(const Layout& rows, std::int64_t vector_bytes, Report& report) override;

 private:
  [[nodiscard]] const RowDistribution* redistribution() const override {
    return distribution_.moves_rows() ? &distribution_ : nullptr;
  }
  void distribute_rows(const Settings& settings, bool may_repartition);
  [[nodiscard]] bool may_reorder(const Settings& settings) const;

  RanksPtr ranks_;
  Hints hints_;
  Index given_rows_;
  DevicePlan device_plan_;
  RowDistribution distribution_;
  bool is_reordered_ = false;
  // Not yet reported.
  double upload_seconds_ = 0;
  double setup_seconds_ = 0;
};

}  // namespace yoke
