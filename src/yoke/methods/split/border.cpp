#include "yoke/methods/split/border.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/methods/relax/block_inverse.hpp"
#include "yoke/methods/split/border_kernels.hpp"
#include "yoke/methods/split/subsystem.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

using Dense = std::vector<double>;  // A small square matrix, by rows.

/// Empty if it is singular.
Dense dense_inverse_of(Dense matrix, int size) {
  Dense inverse(matrix.size());
  const bool is_regular = invert_block(BlockSize<0>{size}, matrix.data(), inverse.data()) &&
                          std::ranges::all_of(inverse, [](double v) { return std::isfinite(v); });
  return is_regular ? inverse : Dense();
}

/// Collective: all values of a short vector, on every rank.
std::vector<double> on_every_rank(const Vector<double>& vector) {
  const Layout& rows = *vector.layout();
  std::vector<double> all(rows.total());
  vector.to_host(all.data() + rows.first(0));
  rows.ranks().reduce(all, static_cast<int>(all.size()));
  return all;
}

/// Each part's rows of all the vectors, one vector after the other.
std::vector<Buffer<double>> packed(const std::vector<Vector<double>>& vectors) {
  const Layout& rows = *vectors[0].layout();
  std::vector<Buffer<double>> parts;
  for (int p = 0; p < rows.parts(); ++p) {
    const std::size_t length = rows.rows(p);
    double* all = parts.emplace_back(rows.device(p), vectors.size() * length).data();
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      copy_values(rows.device(p), all + k * length, vectors[k][p], length);
    }
  }
  return parts;
}

Subsystem system_of_rest(const BuildRequest<double>& request, const FieldRows& rest) {
  const Matrix<double> block =
      extract_block(request.system.matrix, {.rows = &rest, .columns = &rest, .keeps_zeros = true});
  return {block, sample_block_size(block), request};
}

/// With Z = A⁻¹ E and S = G - F Z, it solves for the right-hand side (r, s) by
///   c = the least-squares solution of E c = r,   u = A⁻¹ (r - E c),   p = S⁻¹ (s - G c - F u),
/// which gives (u - Z p, c + p). Any c would do in exact arithmetic. This one keeps the solver for
/// a singular A from amplifying what has no solution, only for Z p to cancel it.
class Bordered final : public Solver<double> {
 public:
  Bordered(const BuildRequest<double>& request, FieldRows rest, FieldRows border,
           SolverPtr<double> (*build)(const BuildRequest<double>&))
      : Solver(request.system.product),
        is_diagonal_(request.position.must_be_definite),
        rest_(std::move(rest)),
        border_(std::move(border)),
        count_(static_cast<int>(border_.rows()->total())),
        system_(system_of_rest(request, rest_)) {
    system_.inherit_modes(request.info, rest_);
    system_.inherit_labels(request.info, rest_);
    BuildRequest<double> inner = system_.request(request.settings);
    inner.position.must_be_definite = is_diagonal_;
    solver_ = build(inner);

    const std::vector<GlobalIndex> numbers = locate_border();
    const Matrix<double>& whole = request.system.matrix;
    Dense corner;
    const std::vector<Vector<double>> columns = read_columns(whole, numbers, &corner);
    border_rows_ = read_columns(request.system.symmetric ? whole : transpose(whole), numbers);
    std::vector<Vector<double>> solved;
    solved.reserve(columns.size());
    for (const Vector<double>& column : columns) solved.push_back(solve_for(column));
    tabulate(columns, solved, corner);
    columns_ = packed(columns);
    solved_ = packed(solved);
  }

  void apply(const Vector<double>& b, Vector<double>& x) override {
    const Layout& rest = *rest_.rows();
    const int eliminated = is_diagonal_ ? 0 : count_;
    for (int k = 0; k < count_; ++k) {
      for (const int p : rest.launch_order()) {
        const double* column = columns_[p].data() + GlobalIndex{k} * rest.rows(p);
        reduce(rest.device(p), rest.rows(p) + 1,
               ProjectOnColumn{rest.rows(p), rest_.row_at(p), column, own_rows_[p][k], b[p]},
               sums_.at(2 * k)[p]);
      }
    }
    sums_.sum_over_parts(2 * count_);
    multiply_sums(to_fit_, 2 * count_, fit_);
    scratch(r_, rest_.rows());
    for_each_row(rest, [&](int p) {
      return SubtractVectors{rest.rows(p), eliminated, columns_[p].data(),
                             fit_[p],      b[p],       rest_.row_at(p),
                             r_[p],        nullptr};
    });
    solver_->apply(r_, scratch(u_, rest_.rows()));
    for (int k = 0; k < eliminated; ++k) dot(u_, border_rows_[k], Dots(sums_.at(2 * (count_ + k))));
    multiply_sums(to_multipliers_, 2 * (count_ + eliminated), multipliers_);
    for_each_row(rest, [&](int p) {
      return SubtractVectors{rest.rows(p), eliminated, solved_[p].data(), multipliers_[p], u_[p],
                             nullptr,      x[p],       rest_.row_at(p)};
    });
    for_each_row(*border_.rows(), [&](int p) {
      const GlobalIndex first = border_.rows()->first(p);
      return WriteBorder{border_.row_at(p), fit_[p] + first, multipliers_[p] + first, x[p]};
    });
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return solver_->is_fixed_and_symmetric();
  }

 private:
  using Table = std::vector<Buffer<double>>;  // A small matrix on each part's device.

  /// Fills `own_rows_`, and returns the global numbers of the border's rows.
  std::vector<GlobalIndex> locate_border() {
    const Layout& border = *border_.rows();
    std::vector<double> numbers(count_);
    for (int p = 0; p < border.parts(); ++p) {
      std::vector<Index>& own = own_rows_.emplace_back(count_, -1);
      GlobalIndex k = border.first(p);
      for (const Index row : read_values(border.device(p), border_.row_at(p), border.rows(p))) {
        own[k] = row;
        numbers[k++] = static_cast<double>(rows()->first(p) + row);
      }
    }
    border.ranks().reduce(numbers, count_);
    return {numbers.begin(), numbers.end()};
  }

  /// Those columns, without the border's rows. These go to `corner`, if it is given.
  std::vector<Vector<double>> read_columns(const Matrix<double>& a,
                                           const std::vector<GlobalIndex>& numbers,
                                           Dense* corner = nullptr) const {
    std::vector<Vector<double>> columns;
    Vector<double> whole(a.rows());
    if (corner != nullptr) corner->resize(numbers.size() * numbers.size());
    for (int k = 0; k < count_; ++k) {
      for_each_row(*a.rows(), [&](int p) {
        return ReadBorderColumn{a[p], a.columns()->host_numbering(p).local(numbers[k]), whole[p]};
      });
      columns.push_back(rest_.gathered(whole));
      if (corner == nullptr) continue;
      const std::vector<double> values = on_every_rank(border_.gathered(whole));
      for (int i = 0; i < count_; ++i) (*corner)[i * count_ + k] = values[i];
    }
    return columns;
  }

  Vector<double> solve_for(const Vector<double>& column) {
    // A solver in single precision has a narrow range.
    const double size = largest_size(column);
    Vector<double> solved(rest_.rows());
    combine(scratch(r_, rest_.rows()), {(size > 0 ? 1 / size : 0) * column});
    solver_->apply(r_, solved);
    combine(solved, {size * solved});
    return solved;
  }

  /// Makes the matrices that take `sums_` to c and to p.
  void tabulate(const std::vector<Vector<double>>& columns,
                const std::vector<Vector<double>>& solved, const Dense& corner) {
    const int n = count_;
    Dense gram(corner.size());
    Dense schur(corner.size());
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        if (is_diagonal_ && j != i) continue;
        const double product = dot_to_host(border_rows_[i], solved[j]);
        const double own = corner[i * n + j];
        schur[i * n + j] = is_diagonal_ ? std::fabs(own) + std::fabs(product) : own - product;
        if (!is_diagonal_) gram[i * n + j] = dot_to_host(columns[i], columns[j]);
      }
    }
    const Dense inverse = dense_inverse_of(schur, n);
    if (inverse.empty()) throw MethodError("the dense rows depend on each other");
    Dense fit = dense_inverse_of(gram, n);
    fit.resize(corner.size());  // Without it, c is zero.

    const int width = is_diagonal_ ? 2 * n : 4 * n;
    std::vector<double> to_fit(2 * corner.size());
    std::vector<double> to_multipliers(std::size_t(n) * width);
    for (int i = 0; i < n; ++i) {
      double* row = &to_multipliers[i * width];
      for (int j = 0; j < n; ++j) {
        to_fit[2 * (i * n + j)] = fit[i * n + j];
        row[2 * j + 1] = inverse[i * n + j];
        if (is_diagonal_) continue;
        row[2 * (n + j)] = -inverse[i * n + j];
        for (int k = 0; k < n; ++k) {
          for (int l = 0; l < n; ++l)
            row[2 * l] -= inverse[i * n + j] * corner[j * n + k] * fit[k * n + l];
        }
      }
    }
    for (int p = 0; p < rows()->parts(); ++p) {
      to_fit_.emplace_back(rows()->device(p), to_fit);
      to_multipliers_.emplace_back(rows()->device(p), to_multipliers);
    }
  }

  void multiply_sums(const Table& table, int width, const Scalar& out) const {
    for (const int p : rows()->launch_order()) {
      launch(rows()->device(p), count_, SmallProduct{table[p].data(), width, sums_[p], out[p]});
    }
  }

  bool is_diagonal_;  // Then it is the block diagonal of A and a positive diagonal like that of S.
  FieldRows rest_, border_;
  int count_;
  Subsystem system_;
  SolverPtr<double> solver_;
  std::vector<std::vector<Index>> own_rows_;      // In each part, those of the border, or -1.
  std::vector<Buffer<double>> columns_, solved_;  // E and Z.
  std::vector<Vector<double>> border_rows_;       // F
  Table to_fit_, to_multipliers_;
  /// For each row of the border, the pair of Eᵀ r and s, and after those the pair of F u and uᵀ u.
  Scalar sums_{rows(), 4 * count_};
  Scalar fit_{rows(), count_};
  Scalar multipliers_{rows(), count_};
  Vector<double> r_, u_;
};

}  // namespace

SolverPtr<double> make_bordered(const BuildRequest<double>& request, FieldRows rest,
                                FieldRows border,
                                SolverPtr<double> (*build)(const BuildRequest<double>&)) {
  return std::make_unique<Bordered>(request, std::move(rest), std::move(border), build);
}

}  // namespace yoke
