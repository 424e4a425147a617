#include "yoke/sparse/multiply.hpp"

#include <algorithm>

#include "yoke/sparse/block_shape.hpp"
#include "yoke/sparse/overlap.hpp"

// On the host: Gustavson, "Two fast algorithms for sparse matrices". Whether a column is new to a
// row is a coin toss to the branch predictor, so the inner loops have no branch.
namespace yoke {
namespace {

constexpr Index rows_per_task = 256;

/// Lists the entries of b that a row of a meets. Rows of b are short and of any length, so they are
/// listed in whole groups, and the work on them is then one long loop.
class Terms {
 public:
  struct Term {
    Index of_a;
    Index of_b;
  };

  template <class T>
  std::span<const Term> of_row(const MatrixView<T>& a, const MatrixView<T>& b, Index i) {
    const Index begin = a.starts[i];
    const Index end = a.starts[i + 1];
    std::size_t count = 0;
    for (Index k = begin; k < end; ++k) {
      const Index first = b.starts[a.column_of[k]];
      const Index length = b.starts[a.column_of[k] + 1] - first;
      if (count + length + group > terms_.size()) terms_.resize(2 * (count + length + group));
      Term* out = terms_.data() + count;
      Index done = 0;
      do {
        for (Index g = 0; g < group; ++g) out[done + g] = {k, first + done + g};
        done += group;
      } while (done < length);
      count += length;
    }
    return {terms_.data(), count};
  }

 private:
  static constexpr Index group = 4;
  std::vector<Term> terms_;
};

template <class T>
void count_rows(MatrixView<T> a, MatrixView<T> b, Index* counts, int threads) {
#pragma omp parallel num_threads(threads) firstprivate(a, b)
  {
    std::vector<Index> last_row(b.columns, -1);
    Terms terms;
#pragma omp for schedule(dynamic, rows_per_task)
    for (Index i = 0; i < a.rows; ++i) {
      Index count = 0;
      for (const Terms::Term term : terms.of_row(a, b, i)) {
        count += static_cast<Index>(std::exchange(last_row[b.column_of[term.of_b]], i) != i);
      }
      counts[i] = count;
    }
  }
}

template <class T, class Shape>
void fill_rows(MatrixView<T> a, MatrixView<T> b, Shape shape, ColumnOrder order,
               const Index* starts, Index* column_of, T* values, int threads) {
#pragma omp parallel num_threads(threads) firstprivate(a, b, shape)
  {
    const std::size_t size = shape.rows * shape.columns;
    std::vector<Index> last_row(b.columns, -1);
    std::vector<Index> found(b.columns + 1);
    std::vector<T> sums(b.columns * size);
    Terms terms;
#pragma omp for schedule(dynamic, rows_per_task)
    for (Index i = 0; i < a.rows; ++i) {
      Index count = 0;
      for (const Terms::Term term : terms.of_row(a, b, i)) {
        const Index column = b.column_of[term.of_b];
        found[count] = column;
        count += static_cast<Index>(std::exchange(last_row[column], i) != i);
        add_product(shape, a.values + std::size_t(term.of_a) * shape.rows * shape.inner,
                    b.values + std::size_t(term.of_b) * shape.inner * shape.columns,
                    &sums[column * size]);
      }
      if (order == ColumnOrder::ascending) std::sort(found.begin(), found.begin() + count);
      const std::size_t start = starts[i];
      for (Index k = 0; k < count; ++k) {
        column_of[start + k] = found[k];
        for (std::size_t v = 0; v < size; ++v) {
          values[(start + k) * size + v] = std::exchange(sums[found[k] * size + v], 0);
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
Matrix<T> multiply(const Matrix<T>& a, Matrix<T> b, ColumnOrder order) {
  b = with_ghost_rows(b, *a.columns());
  std::vector<MatrixPart<T>> parts;
  parts.reserve(a.parts());
  for (int p = 0; p < a.parts(); ++p) {
    parts.push_back(multiply_part(a.device(p), a[p], b[p], order));
  }
  return {a.rows(), b.columns(), std::move(parts), a.block_rows(), b.block_columns()};
}

template Matrix<float> multiply(const Matrix<float>&, Matrix<float>, ColumnOrder);
template Matrix<double> multiply(const Matrix<double>&, Matrix<double>, ColumnOrder);

}  // namespace yoke
