#include "yoke/methods/relax/ilu.hpp"

#include "yoke/methods/relax/fill_pattern.hpp"
#include "yoke/methods/relax/ilu_kernels.hpp"
#include "yoke/methods/relax/staged_matrix.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/colouring.hpp"

namespace yoke {
namespace {

StagedMatrix staged_factors(const Matrix<double>& a, const IluOptions& options) {
  constexpr auto purpose = StagedMatrix::Purpose::factors;
  std::optional<Colouring> colouring;
  if (options.ordering == Ordering::colour) colouring.emplace(a);
  if (colouring && options.fill == 0) {
    return {a,
            *a.pattern(),
            {colouring->colour_of(), colouring->colours()},
            purpose,
            options.in_single};
  }
  const FillPattern filled = fill_pattern(
      a, colouring ? colouring->colour_of().to_host() : std::vector<Index>(), options.fill);
  return {a, filled.pattern, {filled.level_of, filled.levels}, purpose, options.in_single};
}

void factor(const Matrix<double>& a, StagedMatrix& staged) {
  for (const int p : a.rows()->launch_order()) {
    Device& device = a.device(p);
    Index widest = 0;
    for (int stage = 0; stage < staged.stages(); ++stage) {
      widest = std::max(widest, staged.start(p, stage + 1) - staged.start(p, stage));
    }
    const Buffer<double> work(device, std::size_t(staged.blocks(p)) * a.block_values());
    const Buffer<double> scratch(device, 2 * std::size_t(widest) * a.block_values());
    staged.with_view(p, [&]<class Stored>(const StagedView<Stored>& rows) {
      for (int stage = 0; stage < staged.stages(); ++stage) {
        const Index first = staged.start(p, stage);
        launch(device, staged.start(p, stage + 1) - first,
               FactorRows<Stored>{a[p], rows, first, work.data(), scratch.data()},
               sweep_lanes(staged.size()));
      }
    });
  }
}

template <class T>
class Ilu final : public Solver<T> {
 public:
  Ilu(const System<T>& system, const Matrix<double>& blocks, const IluOptions& options)
      : Solver<T>(system.product), given_(system.matrix), staged_(staged_factors(blocks, options)) {
    factor(blocks, staged_);
  }

  void apply(const Vector<T>& b, Vector<T>& x) override {
    staged_.load_rhs(b);
    for (int stage = 0; stage < staged_.stages(); ++stage) {
      staged_.relax(stage, StagedMatrix::Step::from_zero);
    }
    for (int stage = staged_.stages() - 2; stage >= 0; --stage) {
      staged_.relax(stage, StagedMatrix::Step::back);
    }
    staged_.store_x(x);
  }

  [[nodiscard]] bool refresh() override {
    factor(in_blocks(given_, staged_.size()), staged_);
    return true;
  }

 private:
  Matrix<T> given_;
  StagedMatrix staged_;
};

}  // namespace

template <class T>
SolverPtr<T> make_ilu(const System<T>& system, const IluOptions& options) {
  return std::make_unique<Ilu<T>>(system, in_blocks(system.matrix, options.block_size), options);
}

template SolverPtr<float> make_ilu(const System<float>&, const IluOptions&);
template SolverPtr<double> make_ilu(const System<double>&, const IluOptions&);

template <class T>
SolverPtr<T> build_ilu(const BuildRequest<T>& request) {
  const SolverSettings& settings = request.settings;
  return make_ilu(request.system,
                  {.block_size = relaxed_block_size(settings, request.info, *request.system.rows()),
                   .fill = settings.fill.value_or(0),
                   .ordering = settings.ordering.value_or(Ordering::colour),
                   .in_single = request.stores_single()});
}

template SolverPtr<float> build_ilu(const BuildRequest<float>&);
template SolverPtr<double> build_ilu(const BuildRequest<double>&);

}  // namespace yoke
