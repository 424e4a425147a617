#pragma once

#include "yoke/placement/plan.hpp"
#include "yoke/solve/route.hpp"

namespace yoke {

/// From host memory to any ranks and devices.
class HostRoute final : public Route {
 public:
  /// `given` must outlive it. `is_reused` says that the time to start a GPU does not count.
  HostRoute(const HostSystem& given, const Settings& settings, const RunOptions& options,
            bool is_reused);

  [[nodiscard]] Ranks& ranks() const override { return *ranks_; }
  [[nodiscard]] Index given_rows() const override { return given_rows_; }

  DeviceProblem upload() override;
  void renew(Matrix<double>* uploaded) override;
  bool attempt(const std::function<void()>& work, const std::function<void()>& release) override;
  void describe(const Layout& rows, std::int64_t vector_bytes, Report& report) override;

 private:
  [[nodiscard]] const Spread* mover() const override {
    return spread_.moves_rows() ? &spread_ : nullptr;
  }
  Plan make_plan();
  void spread_rows();
  void limit_host_memory();

  RanksPtr ranks_;
  Index given_rows_;
  bool with_multigrid_;
  HardwareRequest request_;
  Hardware hardware_;
  Spread spread_;
  std::optional<Plan> plan_;
  // Not yet reported.
  double upload_seconds_ = 0;
  double setup_seconds_ = 0;
};

}  // namespace yoke
