#include "yoke/methods/split/primal_block.hpp"

#include <utility>

#include "yoke/methods/split/decoupling.hpp"
#include "yoke/methods/split/split_kernels.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/distribution/overlap.hpp"

namespace yoke {
namespace {

// Multigrid diverges on central differences with much less, and strays from them with much more.
constexpr double upwinding = 0.65;
// With fewer entries in a row, the components of a vector field are not coupled.
constexpr GlobalIndex least_coupled_entries = 8;

/// They hold no unknowns, and would only make the block unsymmetric.
void clear_fixed_columns(PrimalBlock& block, const RowRoles& roles) {
  const Vector<double> inverses = block.field.gathered(roles.inverse_pivots(RowRole::primal));
  Matrix<double>& a = block.matrix;
  a.columns()->update(inverses);
  for_each_row(
      *a.rows(),
      [&](int p) {
        return ClearFixedColumns{a[p], inverses[p], a.values_to_renew(p)};
      },
      a.lanes());
}

void split_convection(PrimalBlock& block, bool upwinds) {
  const Matrix<double> a = block.matrix;
  const Matrix<double> overlap = with_ghost_rows(a, *a.columns());
  auto viscous = a.entry_buffers<double>();
  auto skew = a.entry_buffers<double>();
  auto upwinded = a.entry_buffers<double>();
  for_each_row(
      *a.rows(),
      [&](int p) {
        return SplitConvection{overlap[p],        a[p],           upwinding,
                               viscous[p].data(), skew[p].data(), upwinded[p].data()};
      },
      a.lanes(2));
  block.viscous = {a.pattern(), std::move(viscous)};
  block.convection = {a.pattern(), std::move(skew)};
  if (upwinds) block.matrix = {a.pattern(), std::move(upwinded)};
}

}  // namespace

PrimalBlock make_primal_block(const Matrix<double>& whole, const MatrixInfo& info,
                              const RowRoles& roles, const PrimalOptions& options) {
  const bool is_augmented = !options.augmentation.empty();
  // The user's modes tell multigrid of the components in any order.
  const bool may_decouple = options.is_for_multigrid && info.near_null_space == nullptr;
  const auto block_of = [&](std::initializer_list<RowRole> members) {
    PrimalBlock block{FieldRows(whole, roles.of_row, members), {}};
    block.matrix = is_augmented
                       ? eliminate_others(whole, block.field, options.augmentation, options.signs)
                       : extract_block(whole, {.rows = &block.field,
                                               .columns = &block.field,
                                               .factors = &options.signs,
                                               .keeps_zeros = !may_decouple});
    return block;
  };

  // Decoupled, a flow takes about as many iterations as in nodes, and cheaper ones, and the same
  // number if parts cut through its nodes. Ties may join unlike components.
  const auto find_components = [&](PrimalBlock& block) {
    const auto decouple = [&] {
      return may_decouple && decouple_components(block.matrix, block.field, info, is_augmented);
    };
    if (!is_augmented && decouple()) return true;
    block.node_size = sample_block_size(block.matrix);
    return block.node_size > 1 || (is_augmented && decouple());
  };

  PrimalBlock block = block_of({RowRole::primal});
  const bool may_be_coupled = block.matrix.entries() >= least_coupled_entries * roles.primal;
  if (may_be_coupled && !find_components(block) && roles.fixed > 0) {
    PrimalBlock larger = block_of({RowRole::primal, RowRole::fixed});
    if (find_components(larger)) {
      block = std::move(larger);
      clear_fixed_columns(block, roles);
    }
  }
  if (options.has_convection) split_convection(block, options.is_for_multigrid);
  return block;
}

}  // namespace yoke
