// Times hypre's structured multigrid on the 7-point Laplacian of the unit cube with zero boundary
// values, in several configurations. Usage: yoke-bench-pfmg CELLS SOURCE.npy

#include <HYPRE_struct_ls.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "hypre_objects.hpp"
#include "yoke/core/error.hpp"
#include "yoke/io/grid_files.hpp"

namespace yoke::bench {
namespace {

constexpr double tolerance = 1e-8;
constexpr int points = 7;
using Corner = std::array<HYPRE_Int, 3>;
constexpr std::array<Corner, points> offsets{
    {{0, 0, 0}, {-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}};

struct Choice {
  bool under_cg;
  int relaxation;  // 1 is weighted Jacobi, 2 symmetric and 3 plain red-black Gauss-Seidel.
  int sweeps;
  int skips;  // Levels on which an isotropic problem needs no smoothing.
};

/// This rank's slab of the unknowns, along z.
class System {
 public:
  System(int cells, const std::vector<double>& source, const Ranks& ranks)
      : low_{1, 1, 1 + (cells - 1) * ranks.rank() / ranks.size()},
        high_{cells - 1, cells - 1, (cells - 1) * (ranks.rank() + 1) / ranks.size()} {
    HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &grid_);
    HYPRE_StructGridSetExtents(grid_, low_.data(), high_.data());
    HYPRE_StructGridAssemble(grid_);
    HYPRE_StructStencilCreate(3, points, &stencil_);
    std::array<HYPRE_Int, points> entries{};
    for (int n = 0; n < points; ++n) {
      HYPRE_StructStencilSetElement(stencil_, entries[n] = n, Corner(offsets[n]).data());
    }
    std::vector<double> values;
    std::vector<double> rhs;
    for (int k = low_[2]; k <= high_[2]; ++k) {
      for (int j = 1; j < cells; ++j) {
        for (int i = 1; i < cells; ++i) {
          rhs.push_back(source[(std::size_t{1} * k * (cells + 1) + j) * (cells + 1) + i]);
          for (const auto& [a, b, c] : offsets) {
            const bool is_inside =
                (i + a) % cells != 0 && (j + b) % cells != 0 && (k + c) % cells != 0;
            values.push_back((a + b + c == 0 ? 6.0 : (is_inside ? -1.0 : 0.0)) * cells * cells);
          }
        }
      }
    }
    HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid_, stencil_, &a_);
    HYPRE_StructMatrixSetSymmetric(a_, 1);
    HYPRE_StructMatrixInitialize(a_);
    HYPRE_StructMatrixSetBoxValues(a_, low_.data(), high_.data(), points, entries.data(),
                                   values.data());
    HYPRE_StructMatrixAssemble(a_);
    for (HYPRE_StructVector* vector : {&b_, &x_, &r_}) {
      HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid_, vector);
      HYPRE_StructVectorInitialize(*vector);
      HYPRE_StructVectorSetBoxValues(*vector, low_.data(), high_.data(), rhs.data());
      HYPRE_StructVectorAssemble(*vector);
    }
    rhs_ = std::move(rhs);
  }

  System(const System&) = delete;
  System& operator=(const System&) = delete;

  ~System() {
    for (HYPRE_StructVector vector : {b_, x_, r_}) HYPRE_StructVectorDestroy(vector);
    HYPRE_StructMatrixDestroy(a_);
    HYPRE_StructStencilDestroy(stencil_);
    HYPRE_StructGridDestroy(grid_);
  }

  void solve(const Choice& choice, Ranks& ranks) {
    HYPRE_StructVectorSetConstantValues(x_, 0);
    const double start = time_when_all_arrive();
    HYPRE_StructSolver pfmg = create_pfmg(choice);
    HYPRE_StructSolver cg = nullptr;
    if (choice.under_cg) {
      HYPRE_StructPCGCreate(MPI_COMM_WORLD, &cg);
      HYPRE_StructPCGSetTol(cg, tolerance);
      HYPRE_StructPCGSetTwoNorm(cg, 1);
      HYPRE_StructPCGSetPrecond(cg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, pfmg);
    }
    choice.under_cg ? HYPRE_StructPCGSetup(cg, a_, b_, x_)
                    : HYPRE_StructPFMGSetup(pfmg, a_, b_, x_);
    const double ready = time_when_all_arrive();
    choice.under_cg ? HYPRE_StructPCGSolve(cg, a_, b_, x_)
                    : HYPRE_StructPFMGSolve(pfmg, a_, b_, x_);
    const double done = time_when_all_arrive();
    HYPRE_Int iterations = 0;
    choice.under_cg ? HYPRE_StructPCGGetNumIterations(cg, &iterations)
                    : HYPRE_StructPFMGGetNumIterations(pfmg, &iterations);
    if (choice.under_cg) HYPRE_StructPCGDestroy(cg);
    HYPRE_StructPFMGDestroy(pfmg);
    const double residual = true_residual(ranks);
    if (!ranks.is_first()) return;
    std::printf(
        "{\"choice\": \"%s, relaxation %d, %d sweeps, skip %d\", \"iterations\": %d, \"residual\": "
        "%g, "
        "\"setup_seconds\": %g, \"solve_seconds\": %g}\n",
        choice.under_cg ? "under CG" : "alone", choice.relaxation, choice.sweeps, choice.skips,
        iterations, residual, ready - start, done - ready);
  }

 private:
  static HYPRE_StructSolver create_pfmg(const Choice& choice) {
    HYPRE_StructSolver pfmg = nullptr;
    HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &pfmg);
    HYPRE_StructPFMGSetTol(pfmg, choice.under_cg ? 0 : tolerance);
    HYPRE_StructPFMGSetMaxIter(pfmg, choice.under_cg ? 1 : 200);
    HYPRE_StructPFMGSetZeroGuess(pfmg);
    // Red-black needs coarse stencils of 7 points, which are also the fastest.
    HYPRE_StructPFMGSetRAPType(pfmg, 1);
    HYPRE_StructPFMGSetRelaxType(pfmg, choice.relaxation);
    HYPRE_StructPFMGSetNumPreRelax(pfmg, choice.sweeps);
    HYPRE_StructPFMGSetNumPostRelax(pfmg, choice.sweeps);
    HYPRE_StructPFMGSetSkipRelax(pfmg, choice.skips);
    return pfmg;
  }

  double true_residual(Ranks& ranks) {
    HYPRE_StructMatrixMatvec(1, a_, x_, 0, r_);
    std::vector<double> product(rhs_.size());
    HYPRE_StructVectorGetBoxValues(r_, low_.data(), high_.data(), product.data());
    std::array<double, 2> squares{};
    for (std::size_t n = 0; n < rhs_.size(); ++n) {
      squares[0] += (rhs_[n] - product[n]) * (rhs_[n] - product[n]);
      squares[1] += rhs_[n] * rhs_[n];
    }
    ranks.reduce(squares, 2);
    return std::sqrt(squares[0] / squares[1]);
  }

  Corner low_;
  Corner high_;
  std::vector<double> rhs_;
  HYPRE_StructGrid grid_ = nullptr;
  HYPRE_StructStencil stencil_ = nullptr;
  HYPRE_StructMatrix a_ = nullptr;
  HYPRE_StructVector b_ = nullptr;
  HYPRE_StructVector x_ = nullptr;
  HYPRE_StructVector r_ = nullptr;
};

int run_all(int count, char** arguments, const RanksPtr& ranks) {
  if (count != 3) throw InputError("usage: yoke-bench-pfmg CELLS SOURCE.npy");
  const int cells = std::stoi(arguments[1]);
  System system(cells, read_corners(arguments[2], {cells + 1, cells + 1, cells + 1}), *ranks);
  constexpr Choice choices[] = {{true, 1, 1, 1}, {true, 2, 1, 1},  {true, 2, 2, 1},
                                {true, 2, 1, 0}, {false, 3, 1, 1}, {false, 3, 2, 1}};
  for (const Choice& choice : choices) system.solve(choice, *ranks);
  return 0;
}

}  // namespace
}  // namespace yoke::bench

int main(int count, char** arguments) {
  return yoke::bench::with_hypre(count, arguments, yoke::bench::run_all);
}
