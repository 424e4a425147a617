#include "yoke/solve/null_space.hpp"

namespace yoke {
namespace {

class Projected final : public Solver<double> {
 public:
  Projected(const NullSpace& null_space, const System<double>& system, SolverPtr<double> inner)
      : Solver(system.product),
        null_space_(null_space),
        symmetric_(system.symmetric),
        inner_(std::move(inner)) {}

  void apply(const Vector<double>& b, Vector<double>& x) override {
    if (symmetric_) {
      combine(scratch(clean_, rows()), {b});
      null_space_.remove_from(clean_);
    }
    inner_->apply(symmetric_ ? clean_ : b, x);
    null_space_.remove_from(x);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return inner_->is_fixed_and_symmetric();
  }
  [[nodiscard]] bool refresh() override { return inner_->refresh(); }

 private:
  const NullSpace& null_space_;
  bool symmetric_;
  SolverPtr<double> inner_;
  Vector<double> clean_;
};

}  // namespace

void NullSpace::add(const Vector<double>& vector) {
  const double size = norm(vector);
  if (size == 0) return;
  if (empty()) dots_ = Dots(vector.layout());
  Vector<double> unit(vector.layout());
  combine(unit, {1 / size * vector});
  // Twice, since the first pass may cancel.
  remove_from(unit);
  remove_from(unit);
  const double rest = norm(unit);
  if (rest < 1e-10) return;
  combine(unit, {1 / rest * unit});
  basis_.push_back(std::move(unit));
}

void NullSpace::remove_from(Vector<double>& x, std::size_t count) const {
  for (const Vector<double>& unit : std::span(basis_).first(count)) {
    dot(unit, x, dots_);
    combine(x, {x, -dots_.cross / dots_.square * unit});
  }
}

SolverPtr<double> keep_out_of(const NullSpace& null_space, const System<double>& system,
                              SolverPtr<double> preconditioner) {
  if (null_space.empty()) return preconditioner;
  return std::make_unique<Projected>(null_space, system, std::move(preconditioner));
}

}  // namespace yoke
