#include "yoke/methods/multigrid/aggregation/prolongator.hpp"

#include "yoke/methods/multigrid/aggregation/prolongator_kernels.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

constexpr double jacobi_weight = 0.8;

/// The aggregates of each part's nodes and ghosts, as local columns of a prolongator.
struct LocalAggregates {
  ExchangePtr columns;
  std::vector<Buffer<Index>> of_node;
};

LocalAggregates localise(const Aggregates& aggregates, const Exchange& nodes) {
  const Layout& layout = *nodes.layout();
  nodes.update(aggregates.of_node);
  const auto wanted = [&](int p) {
    return std::span<const GlobalIndex>(aggregates.of_node[p], nodes.seen(p));
  };
  LocalAggregates local{std::make_shared<Exchange>(aggregates.layout, wanted), {}};
  for (int p = 0; p < layout.parts(); ++p) {
    local.of_node.emplace_back(layout.device(p), nodes.seen(p));
    launch(layout.device(p), nodes.seen(p),
           LocaliseAggregates{aggregates.of_node[p], local.columns->numbering(p),
                              local.of_node[p].data()});
  }
  return local;
}

template <class T>
Matrix<T> smooth_scalar(const StrengthMatrix<T>& strength, const LocalAggregates& aggregates,
                        T threshold) {
  const LayoutPtr& nodes = strength.matrix.rows();
  update_ghosts(strength);
  std::vector<MatrixPart<T>> parts = one_for_each_part(*nodes, [&](int p) {
    Device& device = nodes->device(p);
    const Index rows = nodes->rows(p);
    Buffer<Index> counts(device, rows + 1);
    const Buffer<PaddedRow<T>> padded(device, rows);
    launch(device, rows,
           SmoothScalarRow<T>{view_of(strength, p), aggregates.of_node[p].data(), threshold,
                              T(jacobi_weight), counts.data(), padded.data()},
           strength.matrix.lanes_for_sums(11));
    MatrixPart<T> part = allocate_rows<T>(device, std::move(counts));
    launch(device, rows,
           CompressRows<T>{padded.data(), part.starts.data(), part.column_of.data(),
                           part.values.data()},
           most_aggregates_per_node);
    return part;
  });
  return {nodes, aggregates.columns, std::move(parts)};
}

/// A row for each aggregate, with its nodes as columns.
template <class T>
Matrix<T> members_of(const LocalAggregates& aggregates, const LayoutPtr& nodes) {
  std::vector<MatrixPart<T>> parts = one_for_each_part(*nodes, [&](int p) {
    Device& device = nodes->device(p);
    Buffer<Index> counts(device, nodes->rows(p) + 1);
    ListMembership<T> list{aggregates.of_node[p].data(), counts.data()};
    launch(device, nodes->rows(p), list);
    MatrixPart<T> part = allocate_rows<T>(device, std::move(counts));
    list.columns = part.column_of.data();
    list.values = part.values.data();
    if (list.columns != nullptr) launch(device, nodes->rows(p), list);
    return part;
  });
  return transpose(Matrix<T>(nodes, aggregates.columns, std::move(parts)));
}

}  // namespace

template <class T>
Prolongator<T> scalar_prolongator(const StrengthMatrix<T>& strength, const Aggregates& aggregates,
                                  double threshold) {
  Prolongator<T> result;
  result.matrix =
      smooth_scalar<T>(strength, localise(aggregates, *strength.matrix.columns()), threshold);
  fill(result.coarse_modes.emplace_back(aggregates.layout), 1);
  return result;
}

template <class T>
Prolongator<T> block_prolongator(const Matrix<T>& a, const StrengthMatrix<T>& strength,
                                 const Modes<T>& modes, const Aggregates& aggregates,
                                 double threshold, double weight) {
  const int count = static_cast<int>(modes.size());
  const LocalAggregates local = localise(aggregates, *a.columns());
  Prolongator<T> result;
  for (int m = 0; m < count; ++m)
    result.coarse_modes.emplace_back(aggregates.layout->widened(count));

  Vector<double> inverses(aggregates.layout->widened(count * count));
  const Matrix<T> members = members_of<T>(local, a.rows());
  for (const Vector<T>& mode : modes) members.columns()->update(mode);
  for_each_row(
      *aggregates.layout,
      [&](int p) {
        return OrthonormaliseModes<T>{members[p], a.block_rows(), modes_view<const T>(modes, p),
                                      modes_view<T>(result.coarse_modes, p), inverses[p]};
      },
      32);

  // The scalar prolongator of the block norms chooses the aggregates that each node keeps.
  const Matrix<T> nodal = smooth_scalar<T>(strength, local, threshold);
  auto values = nodal.template entry_buffers<T>(a.block_rows() * count);
  local.columns->update(inverses);
  for (const Vector<T>& mode : modes) a.columns()->update(mode);
  const auto smooth = [&]<int Size, int Count>() {
    for_each_row(
        *modes[0].layout(),
        [&](int p) {
          return SmoothBlockRow<T, Size, Count>{
              a[p],        nodal[p], local.of_node[p].data(), modes_view<const T>(modes, p),
              inverses[p], weight,   values[p].data()};
        },
        32);
  };
  a.block_rows() == 3 && count == 6 ? smooth.template operator()<3, 6>()
                                    : smooth.template operator()<0, 0>();
  result.matrix = Matrix<T>(nodal.pattern(), std::move(values), a.block_rows(), count);
  return result;
}

#define YOKE_INSTANTIATE(T)                                                                        \
  template Prolongator<T> scalar_prolongator(const StrengthMatrix<T>&, const Aggregates&, double); \
  template Prolongator<T> block_prolongator(const Matrix<T>&, const StrengthMatrix<T>&,            \
                                            const Modes<T>&, const Aggregates&, double, double)
YOKE_INSTANTIATE(float);
YOKE_INSTANTIATE(double);
#undef YOKE_INSTANTIATE

}  // namespace yoke
