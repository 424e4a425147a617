#include "yoke/methods/relax/point_implicit.hpp"

#include <fmt/format.h>

#include "yoke/methods/relax/staged_matrix.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/ordering/colouring.hpp"

namespace yoke {
namespace {

using Step = StagedMatrix::Step;

StagedMatrix staged_by_colour(const Matrix<double>& a, const PointImplicitOptions& options) {
  std::optional<std::vector<Index>> names;
  if (options.given_rows) {
    names.emplace(a.rows()->rank_rows());
    for (std::size_t node = 0; node < names->size(); ++node) {
      (*names)[node] = (*options.given_rows)[node * options.block_size] / options.block_size;
    }
  }
  const Colouring colouring(a.pattern(), names);
  return {a,
          *a.pattern(),
          {colouring.colour_of(), colouring.colours()},
          StagedMatrix::Purpose::sweeps,
          options.in_single};
}

void take_values(const Matrix<double>& a, StagedMatrix& staged) {
  const Layout& nodes = *a.rows();
  double from_end = 0;
  for (const int p : nodes.launch_order()) {
    Device& device = nodes.device(p);
    staged.with_view(p, [&]<class Stored>(const StagedView<Stored>& rows) {
      with_block_size(staged.size(), [&]<int Fixed>(BlockSize<Fixed> size) {
        const Buffer<double> scratch(device, Fixed > 0 ? 0 : Diagonals::count(a[p].rows, size));
        const InvertDiagonal<Fixed> invert{size,
                                           a[p],
                                           rows.row_at,
                                           rows.inverses,
                                           {scratch.data(), size},
                                           nodes.total() - nodes.first(p)};
        from_end = std::max(from_end, reduce_to_host(device, a[p].rows, invert, 4)[0]);
        launch(device, a[p].rows, ScaleRows<Stored, Fixed>{size, rows, a[p].values},
               sweep_lanes(size));
      });
    });
  }
  from_end = nodes.ranks().max(from_end);
  if (from_end == 0) return;
  throw SingularBlock((nodes.total() - static_cast<GlobalIndex>(from_end)) * staged.size(),
                      staged.size());
}

template <class T>
class PointImplicit final : public Solver<T> {
 public:
  PointImplicit(const System<T>& system, const Matrix<double>& blocks,
                const PointImplicitOptions& options)
      : Solver<T>(system.product),
        given_(system.matrix),
        options_(options),
        staged_(staged_by_colour(blocks, options)) {
    options_.given_rows.reset();
    take_values(blocks, staged_);
  }

  void apply(const Vector<T>& b, Vector<T>& x) override { run(b, x, options_.sweeps, true); }
  void improve(const Vector<T>& b, Vector<T>& x) override { run(b, x, options_.sweeps, false); }

  [[nodiscard]] bool repeat(const Vector<T>& b, Vector<T>& x, int times) override {
    run(b, x, GlobalIndex{times} * options_.sweeps, true);
    return true;
  }

  [[nodiscard]] bool refresh() override {
    take_values(in_blocks(given_, options_.block_size), staged_);
    return true;
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return options_.sweep == Sweep::symmetric;
  }

 private:
  void run(const Vector<T>& b, Vector<T>& x, GlobalIndex sweeps, bool from_zero) {
    staged_.load_rhs(b);
    if (!from_zero) staged_.load_x(x);
    for (GlobalIndex done = 0; done < sweeps; ++done) {
      const Step step = from_zero && done == 0 ? Step::from_zero : Step::whole;
      for (int colour = 0; colour < staged_.stages(); ++colour) {
        staged_.relax(colour, step, options_.omega);
      }
      if (options_.sweep == Sweep::forward) continue;
      for (int colour = staged_.stages() - 1; colour >= 0; --colour) {
        staged_.relax(colour, Step::whole, options_.omega);
      }
    }
    staged_.store_x(x);
  }

  Matrix<T> given_;
  PointImplicitOptions options_;
  StagedMatrix staged_;
};

}  // namespace

template <class T>
SolverPtr<T> make_point_implicit(const System<T>& system, const PointImplicitOptions& options) {
  return std::make_unique<PointImplicit<T>>(system, in_blocks(system.matrix, options.block_size),
                                            options);
}

template SolverPtr<float> make_point_implicit(const System<float>&, const PointImplicitOptions&);
template SolverPtr<double> make_point_implicit(const System<double>&, const PointImplicitOptions&);

template <class T>
SolverPtr<T> build_point_implicit(const BuildRequest<T>& request) {
  const auto& [settings, system, info, position] = request;
  const int size = relaxed_block_size(settings, info, *system.rows());
  try {
    return make_point_implicit(
        system, {.block_size = size,
                 .omega = settings.omega.value_or(1),
                 .sweep = request.sweep(),
                 .sweeps = request.counts_own_sweeps() ? settings.iterations.value_or(1) : 1,
                 .in_single = request.stores_single(),
                 .given_rows = info.given_rows()});
  } catch (const SingularBlock& block) {
    if (info.is_level) throw;
    const GlobalIndex row = info.given_row(block.first_row);
    throw MethodError(fmt::format(
        "the {0}x{0} diagonal block of node {1} (rows {2} to {3}, counting from 0) is singular; "
        "check that node's equations, and the block size",
        size, row / size, row, row + size - 1));
  }
}

template SolverPtr<float> build_point_implicit(const BuildRequest<float>&);
template SolverPtr<double> build_point_implicit(const BuildRequest<double>&);

}  // namespace yoke
