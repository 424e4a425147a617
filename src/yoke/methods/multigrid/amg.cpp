#include "yoke/methods/multigrid/amg.hpp"

#include "yoke/core/error.hpp"
#include "yoke/methods/multigrid/coarsener.hpp"
#include "yoke/methods/multigrid/modes.hpp"

namespace yoke {
namespace {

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
    // The factories do not outlive the set-up.
    options_.refreshes = options.refreshes && !options.smoother && !options.coarse;
    Coarsener<T> coarsener(options_, system.symmetric);
    Equilibration scales = enter(coarsener, true, [](const Equilibration& /*scales*/) {});
    std::vector<LevelReport> levels;
    MatrixOperatorPtr<T> finest;
    std::tie(finest, hierarchy_) = coarsener.build(levels, watch);
    if (reports_) *reports_ = std::move(levels);

    coarsening_ = coarsener.take_coarsening();
    if (coarsening_.transfers.empty()) system_.matrix = {};
    close(std::move(finest), std::move(scales));
  }

  void apply(const Vector<In>& b, Vector<In>& x) override { cycle_->apply(b, x); }
  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return cycle_->is_fixed_and_symmetric();
  }
  [[nodiscard]] bool takes_batches() const override { return cycle_->takes_batches(); }

  /// Sets up the finest level anew, and as many more as no longer fit it, with the same transfers.
  [[nodiscard]] bool refresh() override {
    if (coarsening_.transfers.empty()) return false;
    Stopwatch watch(*this->rows());
    cycle_ = nullptr;
    hierarchy_[0].smoother = nullptr;

    Coarsener<T> coarsener(options_, system_.symmetric);
    Rescaling change;
    const bool is_scalar =
        options_.block_size == 1 && (options_.modes == nullptr || options_.modes->size() == 1);
    Equilibration scales = enter(coarsener, is_scalar, [&](const Equilibration& next) {
      change =
          rescaling_to(left_, next, options_.block_size, system_.symmetric ? options_.sign : 1);
    });
    MatrixOperatorPtr<T> finest = coarsener.renew(hierarchy_, coarsening_, std::move(change));
    if (finest == nullptr) return false;
    close(std::move(finest), std::move(scales));
    if (reports_) (*reports_)[0].setup_seconds = watch.lap(*this->rows());
    return true;
  }

 private:
  /// Gives the coarsener the finest level. `look` sees its scales while they are complete.
  template <class Look>
  Equilibration enter(Coarsener<T>& coarsener, bool with_modes, const Look& look) const {
    const Matrix<In> a = system_.matrix.block_rows() > 1
                             ? system_.matrix
                             : to_blocks(system_.matrix, options_.block_size);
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
    if (!coarsening_.transfers.empty())
      combine(scratch(left_, scales.left.layout()), {scales.left});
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
  // For `refresh`: the transfers, and the scaling of the finest level that they are made for.
  Coarsening<T> coarsening_;
  Vector<double> left_;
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
