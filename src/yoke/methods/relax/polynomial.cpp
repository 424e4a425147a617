#include "yoke/methods/relax/polynomial.hpp"

#include "yoke/methods/relax/weights.hpp"

namespace yoke {
namespace {

/// Jacobi's method for an operator, whose diagonal is not known: it divides each row by its size.
class RowScaling final : public Solver<double> {
 public:
  RowScaling(MatrixOperatorPtr<double> function, const MatrixProfile& profile)
      : Solver(std::move(function)), profile_(profile) {}
  void apply(const Vector<double>& b, Vector<double>& x) override {
    apply_diagonal(profile_.row_scales, 1, b, x);
  }
  [[nodiscard]] bool refresh() override { return true; }

 private:
  const MatrixProfile& profile_;
};

}  // namespace

std::vector<ChebyshevStep> steps_of(Chebyshev shape) {
  const double centre = (shape.upper + shape.lower) / 2;
  const double radius = (shape.upper - shape.lower) / 2;
  std::vector<ChebyshevStep> steps{{1 / centre, 0}};
  for (double rho = radius / centre; static_cast<int>(steps.size()) < shape.degree;) {
    const double denominator = 2 * centre - radius * rho;
    steps.push_back({2 / denominator, rho * radius / denominator});
    rho = radius / denominator;
  }
  return steps;
}

template <class T>
Polynomial<T>::Polynomial(MatrixOperatorPtr<T> matrix, Chebyshev shape, Vector<T> weights)
    : Solver<T>(std::move(matrix)), steps_(steps_of(shape)), weights_(std::move(weights)) {}

template <class T>
std::optional<double> Polynomial<T>::multiple() const {
  if (steps_.size() > 1 || !weights_.empty()) return std::nullopt;
  return steps_[0].size;
}

template <class T>
void Polynomial<T>::apply(const Vector<T>& b, Vector<T>& x) {
  const double first = steps_[0].size;
  if (steps_.size() == 1 || !weights_.empty()) {
    apply_diagonal(weights_, first, b, x, *this->rows());
    return run(&b, x, 1);
  }
  // The first iterate is a multiple of b, so it need not be stored.
  const Step second = steps_[1];
  this->matrix().multiply(
      b, x,
      {.product = -second.size * first, .rhs = {second.size + (1 + second.momentum) * first, &b}});
  run(&b, x, 2, {first, &b});
}

template <class T>
void Polynomial<T>::run(const Vector<T>* b, Vector<T>& x, std::size_t first, Scaled<T> previous) {
  for (std::size_t k = first; k < steps_.size(); ++k) {
    const Step step = steps_[k];
    this->matrix().multiply(x, scratch(other_, x.layout()),
                            {.product = -step.size,
                             .rhs = {step.size, b},
                             .weights = weights_.empty() ? nullptr : &weights_,
                             .first = {1 + step.momentum, &x},
                             .second = {-step.momentum * previous.factor, previous.vector}});
    std::swap(x, other_);
    previous = {1, &other_};
  }
}

template class Polynomial<float>;
template class Polynomial<double>;

template <class T>
SolverPtr<T> build_jacobi(const BuildRequest<T>& request) {
  const auto& [settings, system, info, position] = request;
  if constexpr (std::is_same_v<T, double>) {
    if (!info.has_entries) return std::make_unique<RowScaling>(system.product, info.profile());
  }
  // Undamped, a smoother would leave the roughest errors as they are.
  const double centre = 1 / settings.omega.value_or(position.is_smoother ? 2.0 / 3 : 1);
  return std::make_unique<Polynomial<T>>(system.product, Chebyshev{1, centre, centre},
                                         inverse_diagonal(system.matrix));
}

template <class T>
SolverPtr<T> build_chebyshev(const BuildRequest<T>& request) {
  const int degree = request.settings.degree.value_or(2);
  const Chebyshev shape{degree, 1 / (4.0 + 1.0 * degree * degree), 1};
  return std::make_unique<Polynomial<T>>(request.system.product, shape,
                                         inverse_row_sums(request.system.matrix));
}

template SolverPtr<float> build_jacobi(const BuildRequest<float>&);
template SolverPtr<double> build_jacobi(const BuildRequest<double>&);
template SolverPtr<float> build_chebyshev(const BuildRequest<float>&);
template SolverPtr<double> build_chebyshev(const BuildRequest<double>&);

}  // namespace yoke
