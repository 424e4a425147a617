#pragma once

#include "yoke/solve/deployment.hpp"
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
  void spread_rows(const Settings& settings);
  [[nodiscard]] bool may_localise(const Settings& settings) const;

  RanksPtr ranks_;
  Index given_rows_;
  Deployment deployment_;
  Spread spread_;
  bool is_localised_ = false;
  // Not yet reported.
  double upload_seconds_ = 0;
  double setup_seconds_ = 0;
};

}  // namespace yoke
