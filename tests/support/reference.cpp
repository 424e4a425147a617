#include "support/reference.hpp"

#include <cmath>

#include "yoke/methods/method.hpp"

namespace yoke {

Row row_of(const HostMatrix& a, Index i) {
  Row row;
  row.reserve(a.row_starts[i + 1] - a.row_starts[i]);
  for (GlobalIndex k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k) {
    row.emplace_back(a.column_of[k], a.values[k]);
  }
  return row;
}

std::vector<double> diagonal_of(const HostMatrix& a) {
  std::vector<double> diagonal(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (const auto& [j, value] : row_of(a, i)) diagonal[i] += i == j ? value : 0;
  }
  return diagonal;
}

std::vector<double> product(const HostMatrix& a, const std::vector<double>& x) {
  std::vector<double> y(a.rows);
  for (Index i = 0; i < a.rows; ++i) {
    for (GlobalIndex k = a.row_starts[i]; k < a.row_starts[i + 1]; ++k) {
      y[i] += a.values[k] * x[a.column_of[k]];
    }
  }
  return y;
}

HostMatrix product(const HostMatrix& a, const HostMatrix& b) {
  return matrix_from_rows(a.rows, b.columns, [&](Index i) {
    Row row;
    for (const auto& [k, factor] : row_of(a, i)) {
      for (const auto& [j, value] : row_of(b, k)) row.emplace_back(j, factor * value);
    }
    return row;
  });
}

HostMatrix transposed(const HostMatrix& a) {
  std::vector<Row> columns(a.columns);
  for (Index i = 0; i < a.rows; ++i) {
    for (const auto& [j, value] : row_of(a, i)) columns[j].emplace_back(i, value);
  }
  return matrix_from_rows(a.columns, a.rows, [&](Index j) { return columns[j]; });
}

std::vector<double> plus(std::vector<double> x, double factor, const std::vector<double>& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += factor * y.at(i);
  return x;
}

double inner_product(const std::vector<double>& x, const std::vector<double>& y) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += x[i] * y.at(i);
  return sum;
}

double length_of(const std::vector<double>& x) { return std::sqrt(inner_product(x, x)); }

double relative_error(const std::vector<double>& found, const std::vector<double>& wanted) {
  return length_of(plus(wanted, -1, found)) / length_of(wanted);
}

double relative_residual(const Problem& problem, const std::vector<double>& x) {
  return relative_error(product(problem.matrix, x), problem.rhs.values);
}

testing::AssertionResult same_matrix(const HostMatrix& found, const HostMatrix& wanted) {
  if (found.rows != wanted.rows || found.columns != wanted.columns) {
    return testing::AssertionFailure() << "the shape is " << found.rows << " x " << found.columns;
  }
  for (Index i = 0; i < found.rows; ++i) {
    if (row_of(found, i) != row_of(wanted, i)) {
      return testing::AssertionFailure()
             << "row " << i << " is " << testing::PrintToString(row_of(found, i)) << ", not "
             << testing::PrintToString(row_of(wanted, i));
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult is_solved(const Problem& problem, const Solution& solution, double rtol) {
  const Report& report = solution.report;
  const double residual = relative_residual(problem, solution.x.values);
  const bool agrees = std::fabs(residual - report.residual) <= 0.01 * rtol;
  if (report.status == Status::converged && residual <= 1.01 * rtol && agrees) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << label_of(report.settings.solver) << " ended with " << name_of(report.reason)
         << " after " << report.iterations << " iterations, at a residual of " << residual
         << ", reported as " << report.residual;
}

}  // namespace yoke
