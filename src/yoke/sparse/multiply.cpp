#include "yoke/sparse/multiply.hpp"

#include <algorithm>

#include "yoke/sparse/block_shape.hpp"
#include "yoke/sparse/overlap.hpp"

// On the host: Gustavson, "Two fast algorithms for sparse matrices". Whether a column is new to a
// row is a coin toss to the branch predictor, so the inner loops have no branch.
namespace yoke {
namespace {

constexpr Index rows_per_task = 256;

template <class T>
void count_rows(MatrixView<T> a, MatrixView<T> b, Index* counts, int threads) {
#pragma omp parallel num_threads(threads)
  {
    std::vector<Index> last_row(b.columns, -1);
#pragma omp for schedule(dynamic, rows_per_task)
    for (Index i = 0; i < a.rows; ++i) {
      Index count = 0;
      for (Index k = a.starts[i], a_end = a.starts[i + 1]; k < a_end; ++k) {
        const Index j = a.column_of[k];
        for (Index e = b.starts[j], b_end = b.starts[j + 1]; e < b_end; ++e) {
          count += static_cast<Index>(std::exchange(last_row[b.column_of[e]], i) != i);
        }
      }
      counts[i] = count;
    }
  }
}

template <class T, class Shape>
void fill_rows(MatrixView<T> a, MatrixView<T> b, Shape shape, ColumnOrder order,
               const Index* starts, Index* column_of, T* values, int threads) {
  const std::size_t size = shape.rows * shape.columns;
#pragma omp parallel num_threads(threads) firstprivate(a, b)
  {
    std::vector<Index> last_row(b.columns, -1);
    std::vector<Index> found(b.columns + 1);
    std::vector<T> sums(b.columns * size);
#pragma omp for schedule(dynamic, rows_per_task)
    for (Index i = 0; i < a.rows; ++i) {
      Index count = 0;
      for (Index k = a.starts[i], a_end = a.starts[i + 1]; k < a_end; ++k) {
        const Index j = a.column_of[k];
        const T* factor = a.values + std::size_t(k) * shape.rows * shape.inner;
        for (Index e = b.starts[j], b_end = b.starts[j + 1]; e < b_end; ++e) {
          const Index column = b.column_of[e];
          found[count] = column;
          count += static_cast<Index>(std::exchange(last_row[column], i) != i);
          add_product(shape, factor, b.values + std::size_t(e) * shape.inner * shape.columns,
                      &sums[column * shape.rows * std::size_t(shape.columns)]);
        }
      }
      if (order == ColumnOrder::ascending) std::sort(found.begin(), found.begin() + count);
      for (Index k = 0; k < count; ++k) {
        column_of[starts[i] + k] = found[k];
        for (int v = 0; v < shape.rows * shape.columns; ++v) {
          values[(starts[i] + k) * size + v] = std::exchange(sums[found[k] * size + v], 0);
        }
      }
    }
  }
}

template <class T>
MatrixPart<T> multiply_part(Device& device, MatrixView<T> a, MatrixView<T> b, ColumnOrder order) {
  if constexpr (with_cuda) {
    if (device.kind() == DeviceKind::cuda) return cuda::multiply(device, a, b, order);
  }
  HostDevice& host = as_host(device);
  const int threads = std::min(host.threads(), 1 + a.rows / rows_per_task);
  Buffer<Index> counts(device, a.rows + 1);
  host.run([=, counts = counts.data()] { count_rows(a, b, counts, threads); });
  MatrixPart<T> c = allocate_rows<T>(device, std::move(counts), a.block_rows * b.block_columns);
  host.run([=, starts = c.starts.data(), columns = c.column_of.data(), values = c.values.data()] {
    with_shape({a.block_rows, a.block_columns, b.block_columns}, [&](auto shape) {
      fill_rows(a, b, shape, order, starts, columns, values, threads);
    });
  });
  return c;
}

}  // namespace

template <class T>
Matrix<T> multiply(const Matrix<T>& a, const Matrix<T>& b, ColumnOrder order) {
  const Matrix<T> whole_b = with_ghost_rows(b, *a.columns());
  std::vector<MatrixPart<T>> parts;
  parts.reserve(a.parts());
  for (int p = 0; p < a.parts(); ++p) {
    parts.push_back(multiply_part(a.device(p), a[p], whole_b[p], order));
  }
  return {a.rows(), whole_b.columns(), std::move(parts), a.block_rows(), b.block_columns()};
}

template Matrix<float> multiply(const Matrix<float>&, const Matrix<float>&, ColumnOrder);
template Matrix<double> multiply(const Matrix<double>&, const Matrix<double>&, ColumnOrder);

}  // namespace yoke
