#include "yoke/multigrid/cycle.hpp"

#include <algorithm>

namespace yoke {
namespace {

template <class T>
class Multigrid final : public Solver<T> {
 public:
  Multigrid(MatrixOperatorPtr<T> finest, Hierarchy<T> hierarchy, CycleShape shape)
      : Solver<T>(std::move(finest)), levels_(std::move(hierarchy)), shape_(shape) {
    for (std::size_t l = 0; l + 1 < levels_.size(); ++l) {
      const LayoutPtr& coarse = levels_[l].restriction->rows();
      work_.push_back({Vector<T>(levels_[l].smoother->rows()), Vector<T>(coarse), Vector<T>(coarse)});
    }
  }

  void apply(const Vector<T>& b, Vector<T>& x) override {
    shape_.kind == Cycle::full ? full_cycle(0, b, x) : cycle(0, shape_.kind, b, x, true);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return shape_.pre == shape_.post && (shape_.kind == Cycle::v || shape_.kind == Cycle::w) &&
           std::all_of(levels_.begin(), levels_.end(), [](const Level<T>& level) {
             return level.smoother->is_fixed_and_symmetric();
           });
  }

 private:
  struct Work {
    Vector<T> residual;
    Vector<T> coarse_b;
    Vector<T> coarse_x;
  };

  void cycle(std::size_t l, Cycle kind, const Vector<T>& b, Vector<T>& x, bool from_zero) {
    Solver<T>& smoother = *levels_[l].smoother;
    if (l == work_.size()) return from_zero ? smoother.apply(b, x) : smoother.improve(b, x);
    Work& work = work_[l];

    const Scaled<T> smoothed = smooth_first(smoother, b, x, from_zero);
    smoother.matrix().multiply(*smoothed.vector, work.residual,
                               {.product = -smoothed.factor, .rhs = {1, &b}});
    levels_[l].restriction->apply(work.residual, work.coarse_b);
    cycle(l + 1, kind, work.coarse_b, work.coarse_x, true);
    if (kind != Cycle::v && l + 1 < work_.size()) {
      cycle(l + 1, kind == Cycle::w ? Cycle::w : Cycle::v, work.coarse_b, work.coarse_x, false);
    }
    levels_[l].prolongation->multiply(work.coarse_x, x, {.first = smoothed});
    for (int sweep = 0; sweep < shape_.post; ++sweep) smoother.improve(b, x);
  }

  /// Returns the smoothed iterate. Where that is a multiple of b, it is not written to x.
  Scaled<T> smooth_first(Solver<T>& smoother, const Vector<T>& b, Vector<T>& x, bool from_zero) {
    if (from_zero && shape_.pre == 0) return {0, &b};
    if (from_zero && shape_.pre == 1 && smoother.multiple()) return {*smoother.multiple(), &b};
    for (int sweep = 0; sweep < shape_.pre; ++sweep) {
      from_zero && sweep == 0 ? smoother.apply(b, x) : smoother.improve(b, x);
    }
    return {1, &x};
  }

  void full_cycle(std::size_t l, const Vector<T>& b, Vector<T>& x) {
    if (l == work_.size()) return levels_[l].smoother->apply(b, x);
    levels_[l].restriction->apply(b, work_[l].coarse_b);
    full_cycle(l + 1, work_[l].coarse_b, work_[l].coarse_x);
    levels_[l].prolongation->apply(work_[l].coarse_x, x);
    cycle(l, Cycle::v, b, x, false);
  }

  Hierarchy<T> levels_;
  CycleShape shape_;
  std::vector<Work> work_;
};

}  // namespace

template <class T>
SolverPtr<T> make_cycle(MatrixOperatorPtr<T> finest, Hierarchy<T> hierarchy, CycleShape shape) {
  return std::make_unique<Multigrid<T>>(std::move(finest), std::move(hierarchy), shape);
}

template SolverPtr<float> make_cycle(MatrixOperatorPtr<float>, Hierarchy<float>, CycleShape);
template SolverPtr<double> make_cycle(MatrixOperatorPtr<double>, Hierarchy<double>, CycleShape);

}  // namespace yoke
