#include "yoke/methods/multigrid/diagnosis/fill_forecast.hpp"

#include <algorithm>

#include "yoke/sparse/algebra/multiply.hpp"
#include "yoke/sparse/distribution/distribution_kernels.hpp"

namespace yoke {
namespace {

constexpr GlobalIndex sampled_rows = 256;

/// One row of each stretch of `stride` rows.
template <class T>
Matrix<T> sample_of(const Matrix<T>& a, Index stride) {
  std::vector<MatrixPart<T>> parts;
  std::vector<Index> counts;
  for (int p = 0; p < a.parts(); ++p) {
    Device& device = a.device(p);
    std::vector<Index> chosen;
    for (Index first = 0; first < a[p].rows; first += stride)
      chosen.push_back(first + hash_of(first) % std::min(stride, a[p].rows - first));
    const Index count = counts.emplace_back(chosen.size());
    const Buffer<Index> rows(device, chosen);
    Buffer<Index> lengths(device, count + 1);
    launch(device, count, MeasureRows{a[p].starts, rows.data(), lengths.data()});
    const auto& part =
        parts.emplace_back(allocate_rows<T>(device, std::move(lengths), a.block_values()));
    launch(device, count,
           CopyRows<T>{a[p], rows.data(), part.starts.data(), part.column_of.data(),
                       part.values.data()});
  }
  return {a.rows()->with_rows(counts), a.columns(), std::move(parts), a.block_rows(),
          a.block_columns()};
}

}  // namespace

template <class T>
double forecast_entries(const Matrix<T>& a, const Matrix<T>& b) {
  const GlobalIndex rows = a.rows()->total();
  const Matrix<T> sample = sample_of(a, static_cast<Index>(rows / sampled_rows + 1));
  const auto entries = static_cast<double>(multiply(sample, b, ColumnOrder::any).entries());
  return entries * static_cast<double>(rows) / static_cast<double>(sample.rows()->total());
}

template double forecast_entries(const Matrix<float>&, const Matrix<float>&);
template double forecast_entries(const Matrix<double>&, const Matrix<double>&);

}  // namespace yoke
