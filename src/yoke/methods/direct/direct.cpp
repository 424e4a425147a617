#include "yoke/methods/direct/direct.hpp"

#include <cmath>

#include "yoke/methods/direct/factor_analysis.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {
namespace {

// Old factors must bring the error down so far, in at most this share of the time to factor anew.
constexpr double wanted_reduction = 1e-10;
constexpr double share_for_old_factors = 0.5;
// To test them, and to estimate the error.
constexpr int extra_solves = 3;

template <class T>
class Direct final : public Solver<T> {
 public:
  Direct(MatrixOperatorPtr<T> product, std::shared_ptr<FactorAnalysis> analysis)
      : Solver<T>(std::move(product)), analysis_(std::move(analysis)) {
    try {
      regularity_ = analysis_->factor();
    } catch (...) {
      analysis_->forget();
      throw;
    }
  }
  ~Direct() override { analysis_->drop_factors(); }

  void apply(const Vector<T>& b, Vector<T>& x) override { analysis_->solve(b, x); }
  [[nodiscard]] bool takes_batches() const override { return regularity_ == Regularity::regular; }

  /// Keeps the old factors if iterating with them is forecast to be much quicker than new ones.
  [[nodiscard]] bool refresh() override {
    const double affordable =
        share_for_old_factors * analysis_->solves_per_factorisation() - extra_solves;
    if (regularity_ != Regularity::regular || affordable < 1) return false;
    // Two steps of the power method on what an iteration leaves of an error.
    Vector<T> error(this->rows());
    Vector<T> residual(this->rows());
    Vector<T> correction(this->rows());
    fill_with_noise(error);
    for (int step = 0; step < 2; ++step) {
      const double size = norm(error);
      this->matrix().apply(error, residual);
      apply(residual, correction);
      combine(error, {error, -1 * correction});
      if (!(norm(error) <= size * std::pow(wanted_reduction, 1 / affordable))) return false;
    }
    return true;
  }

  [[nodiscard]] Regularity regularity() const { return regularity_; }

 private:
  std::shared_ptr<FactorAnalysis> analysis_;
  Regularity regularity_ = Regularity::regular;
};

Matrix<double> in_double(const Matrix<double>& matrix) { return matrix; }
Matrix<double> in_double(const Matrix<float>& matrix) { return scale<double>({}, matrix, {}); }

}  // namespace

template <class T>
SolverPtr<T> build_direct(const BuildRequest<T>& request) {
  const auto& [settings, system, info, position] = request;
  auto direct = std::make_unique<Direct<T>>(
      system.product, FactorAnalysis::of(in_double(system.matrix), system.symmetric, info));
  if (info.findings != nullptr) info.findings->regularity = direct->regularity();
  return direct;
}

template SolverPtr<float> build_direct(const BuildRequest<float>&);
template SolverPtr<double> build_direct(const BuildRequest<double>&);

}  // namespace yoke
