#include "yoke/fem/assembly.hpp"

#include <bit>

#include "yoke/fem/assembly_kernels.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/multiply.hpp"

namespace yoke {
namespace {

// The terms of a batch of cells take at most this, which is less than a solver needs later.
constexpr GlobalIndex term_bytes_per_row = 128;
constexpr GlobalIndex least_term_bytes = 1 << 18;

void assemble_part(const Space& space, int p, const Tabulation& tables, const Integrand& integrand,
                   Matrix<double>* matrix, double* load, bool takes_flux) {
  Device& device = space.rows()->device(p);
  const SpaceView view = space[p];
  GatherRow gather{view,    tables.on(device), {},   nullptr,   nullptr,
                   nullptr, nullptr,           load, takes_flux};
  if (matrix != nullptr) {
    gather.starts = (*matrix)[p].starts;
    gather.column_of = (*matrix)[p].column_of;
    gather.values = matrix->values_to_renew(p);
    launch(device, (*matrix)[p].entries, Fill<double>{gather.values, 0});
  }
  const GlobalIndex room = least_term_bytes + term_bytes_per_row * view.rows;
  const auto batch = static_cast<Index>(
      smaller<GlobalIndex>(view.cell_count, room / (tables.most_points() * sizeof(PointTerms))));
  const Buffer<PointTerms> terms(device, std::size_t(batch) * tables.most_points());
  for (Index first = 0; first < view.cell_count; first = gather.terms.end) {
    gather.terms = {first, first + smaller(batch, view.cell_count - first), tables.most_points(),
                    terms.data()};
    integrand(p, gather.terms);
    const Buffer<Index> rows =
        select(device, view.rows,
               MeetsCells{view.incidence_starts, view.incident_cells, first, gather.terms.end});
    gather.rows = rows.data();
    launch(device, count_of(rows), gather,
           static_cast<int>(std::bit_ceil<unsigned>(tables.most_functions())));
  }
}

}  // namespace

// The pattern is that of a product: rows by cells, times cells by unknowns.
Matrix<double> make_matrix(const Space& space) {
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < space.rows()->parts(); ++p) {
    Device& device = space.rows()->device(p);
    const SpaceView view = space[p];
    const Index entries = space.incidences(p);
    const Buffer<double> ones(device, entries);
    launch(device, entries, Fill<double>{ones.data(), 1});
    const MatrixView<double> cells_of_rows{view.rows,
                                           view.cell_count,
                                           read_value(device, view.incidence_starts + view.rows),
                                           1,
                                           1,
                                           view.incidence_starts,
                                           view.incident_cells,
                                           ones.data()};
    const MatrixView<double> unknowns_of_cells{view.cell_count,
                                               space.exchange()->seen(p),
                                               entries,
                                               1,
                                               1,
                                               view.unknown_starts,
                                               view.unknowns,
                                               ones.data()};
    parts.push_back(
        multiply_part(device, cells_of_rows, unknowns_of_cells, ColumnOrder::ascending));
  }
  return {space.rows(), space.exchange(), std::move(parts)};
}

void assemble(const Space& space, const Tabulation& tables, const Integrand& integrand,
              Matrix<double>* matrix, Vector<double>* load) {
  if (load != nullptr) fill(*load, 0);
  for (const int p : space.rows()->launch_order()) {
    assemble_part(space, p, tables, integrand, matrix, load != nullptr ? (*load)[p] : nullptr,
                  false);
  }
}

void assemble_flux(const Space& space, const Tabulation& tables, const Integrand& integrand,
                   Vector<double>& load) {
  fill(load, 0);
  for (const int p : space.rows()->launch_order())
    assemble_part(space, p, tables, integrand, nullptr, load[p], true);
}

}  // namespace yoke
