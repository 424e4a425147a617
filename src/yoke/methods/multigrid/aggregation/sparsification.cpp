#include "yoke/methods/multigrid/aggregation/sparsification.hpp"

#include <array>

#include "yoke/methods/multigrid/aggregation/sparsification_kernels.hpp"

namespace yoke {
namespace {

// With fewer, a product takes as long as its launch.
constexpr GlobalIndex least_sparsified_entries = 100000;
constexpr Index sampled_rows = 1024;
// What a row of the mean length may lose of its l1 norm. From twice this on, anisotropic problems
// take more iterations.
constexpr double most_dropped_share = 0.03;
constexpr double most_kept_share = 0.75;

}  // namespace

template <class T>
Matrix<T> sparsified(const Matrix<T>& a, const Vector<T>& mode) {
  if (a.entries() < least_sparsified_entries) return {};
  const Layout& rows = *a.rows();
  a.columns()->update(mode);
  const auto rule = [&](int p) {
    return DropRule<T>{a[p], mode[p],
                       static_cast<T>(most_dropped_share * rows.total() / a.entries())};
  };
  std::array<double, 2> kept_and_all{};
  for (int p = 0; p < rows.parts(); ++p) {
    const auto samples =
        static_cast<Index>(divide_up(GlobalIndex{rows.rows(p)} * sampled_rows, rows.total()));
    const auto own =
        reduce_to_host(rows.device(p), samples, SampleKeptEntries<T>{rule(p)}, a.lanes());
    for (const int k : {0, 1}) kept_and_all[k] += own[k];
  }
  rows.ranks().reduce(kept_and_all, 2);
  if (kept_and_all[0] > most_kept_share * kept_and_all[1]) return {};

  std::vector<MatrixPart<T>> parts = one_for_each_part(rows, [&](int p) {
    Device& device = rows.device(p);
    Buffer<Index> counts(device, rows.rows(p) + 1);
    const Buffer<T> lumped(device, rows.rows(p));
    launch(device, rows.rows(p), CountKeptEntries<T>{rule(p), counts.data(), lumped.data()},
           a.lanes());
    MatrixPart<T> part = allocate_rows<T>(device, std::move(counts));
    launch(device, rows.rows(p),
           CopyKeptEntries<T>{rule(p), lumped.data(), part.starts.data(), part.column_of.data(),
                              part.values.data()},
           a.lanes(2));
    return part;
  });
  return {a.rows(), a.columns(), std::move(parts)};
}

template Matrix<float> sparsified(const Matrix<float>&, const Vector<float>&);
template Matrix<double> sparsified(const Matrix<double>&, const Vector<double>&);

}  // namespace yoke
