#include "yoke/multigrid/amg.hpp"

#include <cstdio>
#include <cstdlib>
#include "yoke/core/error.hpp"
#include "yoke/multigrid/coarsener.hpp"
#include "yoke/multigrid/drift.hpp"
#include "yoke/multigrid/modes.hpp"

namespace yoke {
namespace {

// Beyond this, old coarse levels cost more iterations than new ones cost time.
const double most_mismatch = getenv("MM") ? atof(getenv("MM")) : 0.25;

/// A hierarchy in the precision T, for a system in the precision In.
template <class T, class In>
class Amg final : public Solver<In> {
 public:
  Amg(const System<In>& system, const AmgOptions& options, LevelReports reports)
      : Solver<In>(system.product),
        system_(system),
        options_(options),
        reports_(std::move(reports)) {
    Stopwatch watch(*system.rows());
    // A smoother's factory does not outlive the set-up.
    options_.refreshes = options.refreshes && !options.smoother;
    Coarsener<T> coarsener(options_, system.symmetric);
    Equilibration scales = enter(coarsener, true, [](const Equilibration& /*scales*/) {});
    std::vector<LevelReport> levels;
    MatrixOperatorPtr<T> finest;
    std::tie(finest, hierarchy_) = coarsener.build(levels, watch);
    if (reports_) *reports_ = std::move(levels);

    transfers_ = coarsener.take_transfers();
    if (transfers_.restriction.empty()) {
      system_.matrix = {};
    } else {
      combine(scratch(first_left_, scales.left.layout()), {scales.left});
    }
    close(std::move(finest), std::move(scales));
  }

  void apply(const Vector<In>& b, Vector<In>& x) override { cycle_->apply(b, x); }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return cycle_->is_fixed_and_symmetric();
  }
  [[nodiscard]] bool takes_batches() const override { return cycle_->takes_batches(); }

  /// Sets up the finest level anew, and keeps the others if they still fit it.
  [[nodiscard]] bool refresh() override {
    if (transfers_.restriction.empty()) return false;
    Stopwatch watch(*this->rows());
    Level<T>& level = hierarchy_[0];
    cycle_ = nullptr;
    level.smoother = nullptr;
    level.restriction = nullptr;

    Coarsener<T> coarsener(options_, system_.symmetric);
    Rescaling change;
    const bool is_scalar =
        options_.block_size == 1 && (options_.modes == nullptr || options_.modes->size() == 1);
    Equilibration scales = enter(coarsener, is_scalar, [&](const Equilibration& next) {
      change = rescaling_to(first_left_, next, options_.block_size,
                            system_.symmetric ? options_.sign : 1);
    });
    MatrixOperatorPtr<T> finest = coarsener.replace(level, transfers_, change);

    level.weight = 1;
    const Drift near = measure_drift(hierarchy_, 1);
    const Drift far = measure_drift(hierarchy_, hierarchy_.size() - 1);
    if (getenv("MM"))
      fprintf(stderr, "near %g %g far %g %g\n", near.factor, near.mismatch, far.factor,
              far.mismatch);
    if (!(near.factor > 0 && near.mismatch < most_mismatch && far.mismatch < most_mismatch)) {
      return false;
    }
    level.weight = (getenv("WW") ? atof(getenv("WW")) : 1) / near.factor;
    close(std::move(finest), std::move(scales));
    if (reports_) (*reports_)[0].setup_seconds = watch.lap(*this->rows());
    return true;
  }

 private:
  /// Gives the coarsener the finest level. `look` sees its scales while they are complete.
  template <class Look>
  Equilibration enter(Coarsener<T>& coarsener, bool with_modes, const Look& look) const {
    const Matrix<In> a = to_blocks(system_.matrix, options_.block_size);
    Equilibration scales = equilibrate(a, system_.symmetric, options_.sign);
    if (scales.dead_rows > 0) {
      throw MethodError(system_.symmetric ? "the diagonal is not definite"
                                          : "the diagonal is singular");
    }
    look(scales);
    const bool given = with_modes && options_.modes != nullptr;
    const auto constants = with_modes && !given ? constant_modes(this->rows(), options_.block_size)
                                                : std::vector<Vector<double>>();
    const auto& modes = given ? *options_.modes : constants;
    coarsener.enter(a, scales, modes, modes);
    return scales;
  }

  void close(MatrixOperatorPtr<T> finest, Equilibration scales) {
    cycle_ = std::make_unique<Rescaled<In, T>>(
        system_.product, std::move(scales.left),
        make_cycle(hierarchy_, options_.cycle, std::move(finest), reports_),
        std::move(scales.right));
  }

  System<In> system_;
  AmgOptions options_;
  LevelReports reports_;
  Hierarchy<T> hierarchy_;
  SolverPtr<In> cycle_;
  // For `refresh`: the finest level's transfers, and the scaling that they were made for.
  Transfers<T> transfers_;
  Vector<double> first_left_;
};

}  // namespace

template <class T>
SolverPtr<T> make_amg(const System<T>& system, const AmgOptions& options,
                      const LevelReports& levels) {
  if (options.storage == Storage::full) return std::make_unique<Amg<T, T>>(system, options, levels);
  return std::make_unique<Amg<float, T>>(system, options, levels);
}

template SolverPtr<float> make_amg(const System<float>&, const AmgOptions&, const LevelReports&);
template SolverPtr<double> make_amg(const System<double>&, const AmgOptions&, const LevelReports&);

}  // namespace yoke
