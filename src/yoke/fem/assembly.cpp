#include "yoke/fem/assembly.hpp"

#include <bit>

#include "yoke/fem/assembly_kernels.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/algebra/multiply.hpp"

namespace yoke {
namespace {

// The terms of a batch of cells take at most this, which is less than a solver needs later.
constexpr GlobalIndex term_bytes_per_row = 128;
constexpr GlobalIndex least_term_bytes = 1 << 18;

template <class Terms>
void assemble_part(const Space& space, int p, const Tabulation& tables,
                   const IntegrandOf<Terms>& integrand, Matrix<double>* matrix, double* load,
                   bool takes_flux) {
  Device& device = space.rows()->device(p);
  const SpaceView view = space[p];
  const int block_values = view.numbering.domain.components * view.numbering.domain.components;
  GatherRow<Terms> gather{view,    tables.on(device), {},   nullptr,   nullptr,
                          nullptr, nullptr,           load, takes_flux};
  if (matrix != nullptr) {
    gather.starts = (*matrix)[p].starts;
    gather.column_of = (*matrix)[p].column_of;
    gather.values = matrix->values_to_renew(p);
    launch(device, (*matrix)[p].entries * block_values, Fill<double>{gather.values, 0});
  }
  const GlobalIndex room = least_term_bytes + term_bytes_per_row * block_values * view.rows;
  const auto batch = static_cast<Index>(
      smaller<GlobalIndex>(view.cell_count, room / (tables.most_points() * sizeof(Terms))));
  const Buffer<Terms> terms(device, std::size_t(batch) * tables.most_points());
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
  const int size = space.numbering().domain().components();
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
    MatrixPart<double>& part = parts.emplace_back(
        multiply_part(device, cells_of_rows, unknowns_of_cells, ColumnOrder::ascending));
    if (size > 1) part.values = Buffer<double>(device, part.column_of.size() * size * size);
  }
  return {space.rows(), space.exchange(), std::move(parts), size, size};
}

void assemble(const Space& space, const Tabulation& tables, const Integrand& integrand,
              Matrix<double>* matrix, Vector<double>* load) {
  if (load != nullptr) fill(*load, 0);
  for (const int p : space.rows()->launch_order()) {
    assemble_part(space, p, tables, integrand, matrix, load != nullptr ? (*load)[p] : nullptr,
                  false);
  }
}

void assemble(const Space& space, const Tabulation& tables,
              const IntegrandOf<ElasticTerms>& integrand, Matrix<double>& matrix,
              Vector<double>& load) {
  fill(load, 0);
  for (const int p : space.rows()->launch_order())
    assemble_part(space, p, tables, integrand, &matrix, load[p], false);
}

void assemble_flux(const Space& space, const Tabulation& tables, const Integrand& integrand,
                   Vector<double>& load) {
  fill(load, 0);
  for (const int p : space.rows()->launch_order())
    assemble_part(space, p, tables, integrand, nullptr, load[p], true);
}

}  // namespace yoke
