#pragma once

#include "yoke/methods/build.hpp"

namespace yoke {

/// The Chebyshev polynomial that is smallest on [lower, upper]. With degree one, a Jacobi step of
/// weight 2 / (lower + upper).
struct Chebyshev {
  int degree = 1;
  double lower = 1;
  double upper = 1;
};

/// next = x + momentum (x - previous) + size * (b - A x)
struct ChebyshevStep {
  double size;
  double momentum;
};

std::vector<ChebyshevStep> steps_of(Chebyshev shape);

/// Chebyshev iteration on the matrix with its rows times `weights`, which may be empty. See Adams,
/// Brezina, Hu and Tuminaro, "Parallel multigrid smoothing: polynomial versus Gauss-Seidel".
template <class T>
class Polynomial final : public Solver<T> {
 public:
  Polynomial(MatrixOperatorPtr<T> matrix, Chebyshev shape, Vector<T> weights = {});

  void apply(const Vector<T>& b, Vector<T>& x) override;
  void improve(const Vector<T>& b, Vector<T>& x) override { run(&b, x, 0); }
  /// Relaxes on A x = 0.
  void damp(Vector<T>& x) { run(nullptr, x, 0); }
  [[nodiscard]] std::optional<double> multiple() const override;
  [[nodiscard]] bool takes_batches() const override { return true; }

 private:
  using Step = ChebyshevStep;

  /// Does the steps from `first` on. The iterate before x, if one is needed, is `previous`.
  void run(const Vector<T>* b, Vector<T>& x, std::size_t first, Scaled<T> previous = {});

  std::vector<Step> steps_;
  Vector<T> weights_;
  Vector<T> other_;
};

template <class T>
SolverPtr<T> build_jacobi(const BuildRequest<T>& request);
template <class T>
SolverPtr<T> build_chebyshev(const BuildRequest<T>& request);

}  // namespace yoke
