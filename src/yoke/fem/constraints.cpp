#include "yoke/fem/constraints.hpp"

#include "yoke/fem/constraints_kernels.hpp"

namespace yoke {

Constraints::Constraints(const Space& space) : conditions_(space.field_rows()) {
  for_each_row(*space.rows(), [&](int p) {
    return FindConditions{space[p].numbering, static_cast<Index>(space.rows()->first(p)),
                          conditions_[p]};
  });
  space.exchange()->update(conditions_);
}

void Constraints::impose_on(Matrix<double>& matrix) {
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < matrix.parts(); ++p) {
    Device& device = matrix.device(p);
    const MatrixView<double> a = matrix[p];
    Buffer<Index> counts(device, a.rows + 1);
    launch(device, a.rows, CountFixedEntries{a, conditions_[p], counts.data()}, matrix.lanes());
    const MatrixPart<double>& part =
        parts.emplace_back(allocate_rows<double>(device, std::move(counts), matrix.block_values()));
    launch(device, a.rows,
           TakeFixedEntries{a, matrix.values_to_renew(p), conditions_[p], part.starts.data(),
                            part.column_of.data(), part.values.data()});
  }
  taken_ = make_operator(Matrix<double>(matrix.rows(), matrix.columns(), std::move(parts),
                                        matrix.block_rows(), matrix.block_rows()));
}

Vector<double> Constraints::right_side(const Vector<double>& load,
                                       const Vector<double>& fixed_values) const {
  Vector<double> b(load.layout());
  unbalanced(load, fixed_values, b);
  clear_fixed(b);
  return b;
}

void Constraints::clear_fixed(Vector<double>& x) const {
  for_each_row(*x.layout(), [&](int p) { return ClearFixed{conditions_[p], x[p]}; });
}

}  // namespace yoke
