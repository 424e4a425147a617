#include "yoke/methods/krylov/rounded_cg.hpp"

#include <algorithm>
#include <cmath>

#include "yoke/methods/krylov/rounded_cg_kernels.hpp"

namespace yoke {
namespace {

// What half precision gets wrong of the couplings.
constexpr double rounding_of_couplings = 2e-4;
// The gap between the true residual and the rounded one may grow to this share of them.
constexpr double most_gap = 0.15;
constexpr double straying_gap = 0.3;  // Beyond this, the old direction is of no use.
constexpr double usual_rate = 0.35;   // Until so many iterations have shown another:
constexpr int iterations_for_rate = 2;
// An update costs about what one iteration saves.
constexpr int shortest_period = 2;
constexpr int longest_period = 8;

class RoundedCg {
 public:
  RoundedCg(MatrixOperator<double>& a, const RoundedForm& form, Vector<double>& r,
            Vector<double>& x, Vector<double>& work)
      : a_(a), form_(form), rows_(a.rows()), given_r_(r), x_(x), work_(work) {
    for_each_row(*rows_, [&](int p) {
      return RoundResidual{(*form_.left)[p], 1 / form_.unit, r[p], r_[p], weights_[p]};
    });
    fill(steps_, 0);
    for (int p = 0; p < rows_->parts(); ++p)
      launch(rows_->device(p), numbers, Fill<double>{numbers_[p], 0});
  }

  bool iterate(Monitor& monitor) {
    if (!monitor.running()) return false;
    for (int k = 0; monitor.running(); ++k, ++since_update_) {
      const bool updates = k > 0 && since_update_ >= period_;
      if (updates) update();
      if (!precondition(k == 0 ? p_ : z_, updates, monitor)) break;
      bool restarts = false;
      if (k == 0 || updates || k == iterations_for_rate) {
        // After the end, kernels are skipped, and leave no numbers.
        if (read_value(rows_->device(0), &monitor.on_device(0)->done) != 0) {
          if (monitor.look().iterations == 0) return false;
          break;
        }
        restarts = plan(k == 0 || updates);
      }
      if (k > 0) turn_direction(restarts ? Coefficient(0) : zr_.cross / old_zr_.cross);
      if (period_ < shortest_period) {
        apply_diagonal(*form_.right, form_.unit, p_, work_);
        return true;
      }
      advance(monitor);
    }
    take_steps(nullptr);
    return false;
  }

 private:
  static constexpr int numbers = 6 + step_places;

  /// Chooses the iterations from the last update to the next, and returns whether the old direction
  /// has become useless. CG would cling to it, and take tiny steps. Sizes are in the energy norm of
  /// the error.
  bool plan(bool has_true_residual) {
    const std::vector<double> all = read_values(rows_->device(0), numbers_[0], numbers);
    const auto at = [&](const Scalar& place) { return all[place[0] - numbers_[0]]; };
    const double size = std::sqrt(at(zr_.cross));
    const bool is_sound = size > 0 && at(step_.at(step_is_doubtful)) == 0;
    const bool is_first = since_update_ == 0;
    const double rate =
        is_first ? usual_rate : std::pow(size / size_at_update_, 1.0 / since_update_);
    const double gap = std::sqrt(at(gap_.square));
    // The 2-norm understates a smooth gap, so the expected one counts too.
    const bool has_strayed = std::max(gap, inexactness_ * size_at_update_) > straying_gap * size;
    if (has_true_residual) {
      // The gap of a smooth error is smaller than that of the rough ones which follow it.
      inexactness_ = std::max(is_first ? 0 : gap / size_at_update_, rounding_of_couplings) +
                     rounding_of_row_sums * at(zr_.square) / at(zr_.cross);
      size_at_update_ = size;
      since_update_ = 0;
    }
    const double affordable =
        std::log(inexactness_ / most_gap) / std::log(std::clamp(rate, 0.01, 0.9));
    period_ = is_sound && affordable > 0
                  ? static_cast<int>(std::min<double>(affordable, longest_period))
                  : 0;
    if (!has_true_residual) period_ = std::max(period_, shortest_period);
    return has_true_residual && (!is_sound || has_strayed || at(zr_.cross) > at(old_zr_.cross));
  }

  [[nodiscard]] Index quads(int p) const {
    return static_cast<Index>(divide_up<GlobalIndex>(rows_->rows(p), quad_rows));
  }

  void take_shares(const Vector<float>& x, const Vector<float>& other, const Dots& dots) const {
    for (const int p : rows_->launch_order())
      reduce(rows_->device(p), quads(p), DotQuads{rows_->rows(p), x[p], other[p]}, dots.cross[p]);
  }

  /// Returns false if the iteration has ended.
  bool precondition(Vector<float>& z, bool has_gap, Monitor& monitor) {
    form_.inner->apply(r_, z);
    std::swap(zr_, old_zr_);
    take_shares(z, r_, zr_);
    return has_gap ? monitor.sum({zr_, gap_}) : monitor.sum({zr_});
  }

  void turn_direction(const Coefficient& beta) {
    for (const int p : rows_->launch_order())
      launch(rows_->device(p), quads(p), TurnDirection{rows_->rows(p), beta.view(p), z_[p], p_[p]});
  }

  void advance(Monitor& monitor) {
    Vector<float>& q = z_;
    form_.inner->matrix().apply(p_, q);
    take_shares(q, p_, qp_);
    qp_.finish();
    const Dots rr = monitor.dots_for(rr_);
    const double to_given = form_.sign * form_.unit * form_.unit;
    for (const int p : rows_->launch_order()) {
      Device& device = rows_->device(p);
      launch(device, 1, ChooseRoundedStep{zr_.cross[p], qp_.cross[p], to_given, step_[p]});
      reduce(device, quads(p),
             AdvanceRounded{rows_->rows(p), step_[p] + step_size, p_[p], q[p], weights_[p],
                            steps_[p], r_[p]},
             rr.cross[p]);
    }
    rr.finish();
    monitor.record(rr, step_.at(step_divisor), Divisor::of_one_sign, step_.at(step_rz));
  }

  void take_steps(Vector<double>* taken) {
    for_each_row(*rows_, [&](int p) {
      return TakeSteps{(*form_.right)[p], form_.unit, steps_[p], x_[p],
                       taken != nullptr ? (*taken)[p] : nullptr};
    });
  }

  /// The residual is updated and not recomputed, so it keeps falling as that of any other method.
  void update() {
    take_steps(&work_);
    a_.multiply(work_, given_r_, {.product = -1, .first = {1, &given_r_}});
    for (const int p : rows_->launch_order()) {
      reduce(rows_->device(p), rows_->rows(p),
             ReplaceResidual{(*form_.left)[p], 1 / form_.unit, given_r_[p], r_[p]}, gap_.cross[p]);
    }
  }

  MatrixOperator<double>& a_;
  RoundedForm form_;
  LayoutPtr rows_;
  Vector<double>& given_r_;
  Vector<double>& x_;
  Vector<double>& work_;
  Vector<float> r_{rows_}, z_{rows_}, p_{rows_}, steps_{rows_}, weights_{rows_};
  Scalar numbers_{rows_, numbers};
  Dots zr_{numbers_}, old_zr_{numbers_.at(2)}, gap_{numbers_.at(4)};
  Scalar step_ = numbers_.at(6);
  Dots qp_{rows_}, rr_{rows_};
  double inexactness_ = 0;  // The gap to come, as a share of the size at the last update.
  double size_at_update_ = 0;
  int since_update_ = 0;
  int period_ = 0;
};

}  // namespace

bool rounded_cg(MatrixOperator<double>& a, const RoundedForm& form, Vector<double>& r,
                Vector<double>& x, Vector<double>& p, Monitor& monitor) {
  return RoundedCg(a, form, r, x, p).iterate(monitor);
}

}  // namespace yoke
