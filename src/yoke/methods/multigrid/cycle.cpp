#include "yoke/methods/multigrid/cycle.hpp"

#include <algorithm>

#include "yoke/parts/redistribution.hpp"
#include "yoke/parts/stopwatch.hpp"

namespace yoke {
namespace {

template <class T>
class Multigrid final : public Solver<T> {
 public:
  Multigrid(std::span<Level<T>> levels, CycleShape shape, MatrixOperatorPtr<T> finest,
            LevelReports reports)
      : Solver<T>(std::move(finest)),
        levels_(levels),
        shape_(shape),
        work_(levels_.size() - 1),
        reports_(std::move(reports)),
        seconds_(levels_.size()) {}

  void apply(const Vector<T>& b, Vector<T>& x) override {
    if (b.layout()->total() != work_rows_) allocate_work(b.layout()->total());
    // Timing waits for the device, so the second cycle's times stand for all later ones.
    timed_ = reports_ && ++cycles_ <= 2;
    if (timed_) {
      std::fill(seconds_.begin(), seconds_.end(), OperationSeconds{});
      watch_.emplace(*this->rows());
    }
    shape_.kind == Cycle::full ? full_cycle(0, b, x) : cycle(0, shape_.kind, b, x, true);
    charge(0, CycleStep::post_smoothing);
    for (std::size_t l = 0; reports_ && l < levels_.size(); ++l)
      add_to_report(seconds_[l], (*reports_)[l]);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return shape_.pre == shape_.post && (shape_.kind == Cycle::v || shape_.kind == Cycle::w) &&
           std::all_of(levels_.begin(), levels_.end(), [](const Level<T>& level) {
             return level.smoother->is_fixed_and_symmetric();
           });
  }

  [[nodiscard]] bool takes_batches() const override {
    return std::all_of(levels_.begin(), levels_.end(),
                       [](const Level<T>& level) { return level.smoother->takes_batches(); });
  }

 private:
  struct Work {
    Vector<T> residual;
    Vector<T> coarse_b;
    Vector<T> coarse_x;
  };

  /// For vectors with so many rows on the finest level: one column, or a batch.
  void allocate_work(GlobalIndex rows) {
    const auto width = static_cast<int>(rows / this->rows()->total());
    work_rows_ = 0;
    for (std::size_t l = 0; l < work_.size(); ++l) {
      const LayoutPtr coarse = levels_[l + 1].smoother->rows()->widened(width);
      scratch(work_[l].residual, levels_[l].smoother->rows()->widened(width));
      scratch(work_[l].coarse_b, coarse);
      scratch(work_[l].coarse_x, coarse);
    }
    work_rows_ = rows;
  }

  /// Charges the time since the last charge to a level.
  void charge(std::size_t l, CycleStep operation) {
    if (l == work_.size()) operation = CycleStep::pre_smoothing;
    if (timed_)
      seconds_[l][static_cast<int>(operation)] += watch_->lap(*levels_[l].smoother->rows());
  }

  /// The same between two operations of one level, if those are timed apart.
  void charge_operation(std::size_t l, CycleStep operation) {
    if (shape_.times_operations) charge(l, operation);
  }

  void add_to_report(const OperationSeconds& seconds, LevelReport& report) const {
    OperationSeconds sums = report.operation_seconds.value_or(OperationSeconds{});
    for (std::size_t k = 0; k < sums.size(); ++k) {
      sums[k] += seconds[k];
      report.solve_seconds += seconds[k];
    }
    if (shape_.times_operations) report.operation_seconds = sums;
  }

  void restrict_residual(std::size_t l, const Vector<T>& residual) {
    levels_[l].restrict_to(residual, work_[l].coarse_b);
    charge(l, CycleStep::restriction);
  }

  void add_correction(std::size_t l, Scaled<T> base, Vector<T>& x) {
    charge(l + 1, CycleStep::post_smoothing);
    levels_[l].prolong(work_[l].coarse_x, base, x);
    charge_operation(l, CycleStep::prolongation);
  }

  void cycle(std::size_t l, Cycle kind, const Vector<T>& b, Vector<T>& x, bool from_zero) {
    Solver<T>& smoother = *levels_[l].smoother;
    if (l == work_.size()) return from_zero ? smoother.apply(b, x) : smoother.improve(b, x);
    Work& work = work_[l];

    const Scaled<T> smoothed = pre_smooth(smoother, b, x, from_zero);
    charge_operation(l, CycleStep::pre_smoothing);
    smoother.matrix().multiply(*smoothed.vector, work.residual,
                               {.product = -smoothed.factor, .rhs = {1, &b}});
    charge_operation(l, CycleStep::residual);
    restrict_residual(l, work.residual);
    cycle(l + 1, kind, work.coarse_b, work.coarse_x, true);
    if (kind != Cycle::v && l + 1 < work_.size()) {
      charge_operation(l + 1, CycleStep::post_smoothing);
      cycle(l + 1, kind == Cycle::w ? Cycle::w : Cycle::v, work.coarse_b, work.coarse_x, false);
    }
    add_correction(l, smoothed, x);
    for (int sweep = 0; sweep < shape_.post; ++sweep) smoother.improve(b, x);
  }

  /// Returns the smoothed iterate. Where that is a multiple of b, it is not written to x.
  Scaled<T> pre_smooth(Solver<T>& smoother, const Vector<T>& b, Vector<T>& x, bool from_zero) {
    if (from_zero && shape_.pre == 0) return {0, &b};
    if (from_zero && shape_.pre == 1 && smoother.multiple()) return {*smoother.multiple(), &b};
    for (int sweep = 0; sweep < shape_.pre; ++sweep) {
      from_zero&& sweep == 0 ? smoother.apply(b, x) : smoother.improve(b, x);
    }
    return {1, &x};
  }

  /// Full multigrid: the solution of the next level is the first guess of a V-cycle.
  void full_cycle(std::size_t l, const Vector<T>& b, Vector<T>& x) {
    if (l == work_.size()) return levels_[l].smoother->apply(b, x);
    restrict_residual(l, b);
    full_cycle(l + 1, work_[l].coarse_b, work_[l].coarse_x);
    add_correction(l, {}, x);
    cycle(l, Cycle::v, b, x, false);
  }

  std::span<Level<T>> levels_;
  CycleShape shape_;
  std::vector<Work> work_;
  GlobalIndex work_rows_ = 0;
  LevelReports reports_;
  std::vector<OperationSeconds> seconds_;
  std::optional<Stopwatch> watch_;
  std::int64_t cycles_ = 0;
  bool timed_ = false;
};

}  // namespace

template <class T>
void Level<T>::restrict_to(const Vector<T>& fine, Vector<T>& coarse) {
  restriction->apply(fine, redistributes ? unmoved_like(fine) : coarse);
  if (redistributes) redistribute(unmoved_, coarse);
}

template <class T>
void Level<T>::prolong(const Vector<T>& coarse, Scaled<T> base, Vector<T>& fine) {
  if (redistributes) redistribute(coarse, unmoved_like(fine));
  prolongation->multiply(redistributes ? unmoved_ : coarse, fine,
                         {.product = weight, .first = base});
}

template <class T>
Vector<T>& Level<T>::unmoved_like(const Vector<T>& fine) {
  const LayoutPtr& rows = restriction->rows();
  return scratch(unmoved_,
                 is_batch(fine, *prolongation->rows()) ? rows->widened(batch_columns) : rows);
}

template struct Level<float>;
template struct Level<double>;

template <class T>
SolverPtr<T> make_cycle(std::span<Level<T>> levels, CycleShape shape, MatrixOperatorPtr<T> finest,
                        LevelReports reports) {
  return std::make_unique<Multigrid<T>>(levels, shape, std::move(finest), std::move(reports));
}

template SolverPtr<float> make_cycle(std::span<Level<float>>, CycleShape, MatrixOperatorPtr<float>,
                                     LevelReports);
template SolverPtr<double> make_cycle(std::span<Level<double>>, CycleShape,
                                      MatrixOperatorPtr<double>, LevelReports);

}  // namespace yoke
