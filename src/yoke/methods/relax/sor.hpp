#pragma once

#include "yoke/methods/build.hpp"
#include "yoke/methods/relax/weights.hpp"
#include "yoke/sparse/ordering/colouring.hpp"

namespace yoke {

/// Adams and Ortega, "A multi-color SOR method for parallel computation".
template <class T>
class Sor final : public Solver<T> {
 public:
  Sor(const System<T>& system, double omega, Sweep sweep, Format format = Format::automatic)
      : Solver<T>(system.product),
        a_(system.matrix),
        weights_(inverse_diagonal(a_)),
        colouring_(a_),
        omega_(omega),
        sweep_(sweep),
        lanes_(format == Format::automatic ? a_.lanes(entries_per_lane) : lanes_for(a_, format)) {}

  void apply(const Vector<T>& b, Vector<T>& x) override {
    fill(x, 0);
    improve(b, x);
  }

  void improve(const Vector<T>& b, Vector<T>& x) override {
    for (int colour = 0; colour < colouring_.colours(); ++colour) relax(colour, b, x);
    if (sweep_ == Sweep::forward) return;
    for (int colour = colouring_.colours() - 1; colour >= 0; --colour) relax(colour, b, x);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override { return sweep_ == Sweep::symmetric; }

 private:
  // Fewer than in a product, since the rows of a colour lie apart and share no cache lines.
  static constexpr int entries_per_lane = 4;

  /// The previous colour's values travel while this colour's interior is relaxed.
  void relax(int colour, const Vector<T>& b, Vector<T>& x) {
    const Update<T> step{
        .product = -omega_, .rhs = {omega_, &b}, .weights = &weights_, .first = {1, &x}};
    const auto kernel = [&](int p, const Index* rows) {
      return CsrProduct<T>{a_[p], x[p], finish_of(step, x, p), 0, rows};
    };
    Exchange::Messages messages = a_.columns()->begin(x);
    colouring_.for_each_row_of(colour, Colouring::Rows::interior, kernel, lanes_);
    Exchange::end(std::move(messages));
    colouring_.for_each_row_of(colour, Colouring::Rows::boundary, kernel, lanes_);
  }

  Matrix<T> a_;
  Vector<T> weights_;
  Colouring colouring_;
  double omega_;
  Sweep sweep_;
  int lanes_;
};

template <class T>
SolverPtr<T> build_sor(const BuildRequest<T>& request) {
  return std::make_unique<Sor<T>>(request.system, request.settings.omega.value_or(1),
                                  request.sweep(), request.format());
}

}  // namespace yoke
