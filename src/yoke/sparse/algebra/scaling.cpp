#include "yoke/sparse/algebra/scaling.hpp"

#include "yoke/sparse/algebra/scaling_kernels.hpp"

namespace yoke {

Vector<double> identity_blocks(const Layout& nodes, int size) {
  Vector<double> blocks(nodes.widened(size * size));
  for_each_row(*blocks.layout(), [&](int p) { return FillIdentityBlocks{size, blocks[p]}; });
  return blocks;
}

template <class Out, class In>
Matrix<Out> scale(const Vector<double>& left, const Matrix<In>& matrix,
                  const Vector<double>& right) {
  const int rows = matrix.block_rows();
  const int columns = matrix.block_columns();
  if (left.empty() && rows * columns > 1)
    return scale<Out>(identity_blocks(*matrix.rows(), rows), matrix, right);
  if (right.empty() && rows * columns > 1) {
    return scale<Out>(left, matrix, identity_blocks(*matrix.columns()->layout(), columns));
  }
  matrix.columns()->update(right);
  auto values = matrix.template entry_buffers<Out>(matrix.block_values());
  const auto run = [&]<class Kernel>(int lanes) {
    for_each_row(
        *matrix.rows(),
        [&](int p) {
          return Kernel{matrix[p], left[p], right[p], values[p].data()};
        },
        lanes);
  };
  const int lanes = smaller(32, 2 * matrix.lanes(1));
  if (rows * columns == 1) {
    run.template operator()<ScaleEntries<Out, In>>(matrix.lanes(2));
  } else if (rows == 3 && columns == 3) {
    run.template operator()<ScaleBlocks<Out, In, 3, 3>>(lanes);
  } else if (rows == 3 && columns == 6) {
    run.template operator()<ScaleBlocks<Out, In, 3, 6>>(lanes);
  } else if (rows == 6 && columns == 3) {
    run.template operator()<ScaleBlocks<Out, In, 6, 3>>(lanes);
  } else {
    run.template operator()<ScaleBlocks<Out, In, 0, 0>>(lanes);
  }
  return {matrix.pattern(), std::move(values), rows, columns};
}

template Matrix<float> scale(const Vector<double>&, const Matrix<float>&, const Vector<double>&);
template Matrix<float> scale(const Vector<double>&, const Matrix<double>&, const Vector<double>&);
template Matrix<double> scale(const Vector<double>&, const Matrix<float>&, const Vector<double>&);
template Matrix<double> scale(const Vector<double>&, const Matrix<double>&, const Vector<double>&);

}  // namespace yoke
