#include "yoke/methods/matrix_info.hpp"

#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {

GlobalIndex MatrixInfo::given_row(GlobalIndex row) const {
  const std::optional<std::vector<Index>> numbers = given_rows();
  if (!numbers) return row;
  const Layout& rows = *as_stored.scalar_rows();
  const GlobalIndex own = row - rows.first(0);
  return static_cast<GlobalIndex>(
      rows.ranks().max(own >= 0 && own < rows.rank_rows() ? (*numbers)[own] : 0));
}

template <class T>
MatrixInfo info_of_level(const System<T>& level, const MatrixInfo& parent) {
  const auto profile =
      [&level, known = std::shared_ptr<MatrixProfile>() ]() mutable -> const auto& {
    if (known) return *known;
    if constexpr (std::is_same_v<T, double>) {
      known = std::make_shared<MatrixProfile>(profile_matrix(level.matrix));
    } else {
      known = std::make_shared<MatrixProfile>(profile_matrix(scale<double>({}, level.matrix, {})));
    }
    // Rounding in the Galerkin product leaves the two triangles too far apart to tell.
    known->symmetric = level.symmetric;
    return *known;
  };
  return {.profile = profile,
          .relaxed_block_size = parent.relaxed_block_size,
          .entries = level.matrix.scalar_entries(),
          .placer = parent.placer,
          .is_level = true};
}

template MatrixInfo info_of_level(const System<float>&, const MatrixInfo&);
template MatrixInfo info_of_level(const System<double>&, const MatrixInfo&);

}  // namespace yoke
