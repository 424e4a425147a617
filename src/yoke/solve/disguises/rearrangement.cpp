#include "yoke/solve/disguises/rearrangement.hpp"

#include "yoke/core/column_pages.hpp"
#include "yoke/solve/disguises/rearrangement_kernels.hpp"
#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/algebra/transpose.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

Vector<double> moved_by(const Matrix<double>& moves, const Vector<double>& x) {
  Vector<double> y(moves.empty() ? x.layout() : moves.rows());
  moves.empty() ? combine(y, {x}) : make_operator(moves)->apply(x, y);
  return y;
}

Matrix<double> with_padding_rows(const Matrix<double>& a, const Vector<double>& is_unknown,
                                 int block_size) {
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < a.parts(); ++p) {
    Device& device = a.device(p);
    Buffer<Index> counts(device, a[p].rows + 1);
    launch(device, a[p].rows, CountPaddedRow{a[p].starts, is_unknown[p], counts.data()});
    const auto& part = parts.emplace_back(allocate_rows<double>(device, std::move(counts)));
    launch(device, a[p].rows,
           CopyPaddedRow{a[p], is_unknown[p], block_size, part.starts.data(), part.column_of.data(),
                         part.values.data()},
           a.lanes());
  }
  return {a.rows(), a.columns(), std::move(parts)};
}

}  // namespace

Matrix<double> one_entry_a_row(const Vector<double>& column_of, const Vector<double>& values,
                               const LayoutPtr& columns) {
  const LayoutPtr& rows = column_of.layout();
  ExchangePtr exchange = exchange_of_numbers<double>(
      columns, [&](int p) { return std::span<const double>(column_of[p], rows->rows(p)); });
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < rows->parts(); ++p) {
    Device& device = rows->device(p);
    const Index count = rows->rows(p);
    MatrixPart<double> part{Buffer<Index>(device, count + 1), Buffer<Index>(device, count),
                            Buffer<double>(device, count)};
    launch(device, count + 1,
           PlaceOneEntry{count, exchange->numbering(p), column_of[p], part.starts.data(),
                         part.column_of.data()});
    copy_values(device, part.values.data(), values[p], count);
    parts.push_back(std::move(part));
  }
  return {rows, std::move(exchange), std::move(parts)};
}

Vector<double> given_numbers(const DeviceProblem& problem) {
  const LayoutPtr& rows = problem.matrix.scalar_rows();
  if (const std::optional<std::vector<Index>> given = problem.given_rows()) {
    return {rows, std::vector<double>(given->begin(), given->end()).data()};
  }
  Vector<double> numbers(rows);
  for_each_row(*rows, [&](int p) { return NumberRows{rows->first(p), numbers[p]}; });
  return numbers;
}

RearrangedProblem::RearrangedProblem(const DeviceProblem& given, Rearrangement rearrangement)
    : given_(given), moves_(std::move(rearrangement)) {
  const LayoutPtr& given_rows = given.matrix.scalar_rows();
  if (!moves_.unknowns.empty()) back_ = transpose(moves_.unknowns);
  problem_.block_size = moves_.block_size;
  if (moves_.equations.rows()->total() > given_rows->total()) {
    Vector<double> ones(given_rows);
    fill(ones, 1);
    problem_.is_unknown = bring_unknowns(ones);
  }
  problem_.matrix = rearranged_matrix();
  bring_hints();
  problem_.given_rows = [this]() -> std::optional<std::vector<Index>> {
    if (given_.matrix.scalar_rows()->total() > most_unpaged_columns) return std::nullopt;
    const std::vector<double> numbers = bring_unknowns(given_numbers(given_)).to_host();
    return std::vector<Index>(numbers.begin(), numbers.end());
  };
  problem_.placer = given.placer;
  problem_.conjugate = given.conjugate;
  problem_.may_be_updated = given.may_be_updated;
}

void RearrangedProblem::bring_hints() {
  for (const auto hint :
       {&DeviceProblem::near_nullspace, &DeviceProblem::nullspace, &DeviceProblem::fields}) {
    for (const Vector<double>& column : given_.*hint) {
      (problem_.*hint).push_back(bring_unknowns(column));
    }
  }
  const bool makes_nodes = !moves_.unknowns.empty();
  problem_.has_nodal_coordinates = given_.has_nodal_coordinates || makes_nodes;
  for (const Vector<double>& along : given_.coordinates) {
    Vector<double> moved = bring_unknowns(along);
    if (!makes_nodes) {
      problem_.coordinates.push_back(std::move(moved));
      continue;
    }
    const LayoutPtr nodes = moved.layout()->narrowed(moves_.block_size);
    Vector<double>& of_nodes = problem_.coordinates.emplace_back(nodes);
    for_each_row(*nodes, [&](int p) {
      return TakeNodeValue{moved[p], problem_.is_unknown[p], moves_.block_size, of_nodes[p]};
    });
  }
}

Matrix<double> RearrangedProblem::rearranged_matrix() const {
  Matrix<double> a = to_scalars(given_.matrix);
  if (!back_.empty()) a = multiply(a, back_, ColumnOrder::any);
  a = multiply(moves_.equations, std::move(a));
  if (problem_.is_unknown.empty()) return a;
  return with_padding_rows(a, problem_.is_unknown, moves_.block_size);
}

/// Solvers share the matrix's arrays, so the values are written in place.
void RearrangedProblem::renew() {
  const Matrix<double> fresh = rearranged_matrix();
  for (int p = 0; p < fresh.parts(); ++p) {
    copy_values(fresh.device(p), problem_.matrix.values_to_renew(p), fresh[p].values,
                fresh[p].entries);
  }
}

Vector<double> RearrangedProblem::bring_rhs(const Vector<double>& b) const {
  return moved_by(moves_.equations, b);
}

Vector<double> RearrangedProblem::bring_unknowns(const Vector<double>& x) const {
  return moved_by(moves_.unknowns, x);
}

Vector<double> RearrangedProblem::take_back(Vector<double> y) const {
  return back_.empty() ? std::move(y) : moved_by(back_, y);
}

}  // namespace yoke
