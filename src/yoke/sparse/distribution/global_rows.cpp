#include "yoke/sparse/distribution/global_rows.hpp"

#include <bit>

#include "yoke/sparse/distribution/distribution_kernels.hpp"

namespace yoke {
namespace {

Index ghosts_below(const Exchange& columns, int part) {
  Index count = 0;
  for (const Route::Run& run : columns.route().incoming()) {
    if (run.part == part && run.piece < columns.layout()->piece(part)) count += run.count;
  }
  return count;
}

}  // namespace

template <class T>
std::vector<GlobalRows<T>> send_rows(const Matrix<T>& matrix, const Route& route,
                                     const Exchange* listed) {
  const Layout& from = route.senders();
  const Layout& to = route.receivers();
  const int each = matrix.block_values();
  const auto sent = [&](int p) { return listed != nullptr ? listed->sent_rows(p) : nullptr; };

  std::vector<GlobalRows<T>> leaving(from.parts());
  for (const int p : from.launch_order()) {
    leaving[p].starts = Buffer<Index>(from.device(p), route.leaving(p) + 1);
    launch(from.device(p), route.leaving(p),
           MeasureRows{matrix[p].starts, sent(p), leaving[p].starts.data()});
  }
  std::vector<GlobalRows<T>> arrived(to.parts());
  for (int p = 0; p < to.parts(); ++p)
    arrived[p].starts = Buffer<Index>(to.device(p), route.arriving(p) + 1);
  const auto send = [&](const Route& way, auto array, int width) {
    way.send([&](int p) { return (leaving[p].*array).data(); },
             [&](int p) { return (arrived[p].*array).data(); }, width);
  };
  send(route, &GlobalRows<T>::starts, 1);

  const auto allocate = [&](Device& device, GlobalRows<T>& rows) {
    const std::size_t entries = counts_to_starts(device, rows.starts);
    rows.column_of = Buffer<GlobalIndex>(device, entries);
    rows.values = Buffer<T>(device, entries * each);
  };
  const Route entries = route.of_entries(one_for_each_part(from, [&](int p) -> const Index* {
    GlobalRows<T>& rows = leaving[p];
    allocate(from.device(p), rows);
    launch(from.device(p), rows.rows(),
           ExportRows<T>{matrix[p], sent(p), matrix.columns()->numbering(p),
                         ghosts_below(*matrix.columns(), p), rows.starts.data(),
                         rows.column_of.data(), rows.values.data()},
           matrix.lanes(2));
    return rows.starts.data();
  }));
  for_each_part(to, [&](int p) { allocate(to.device(p), arrived[p]); });
  send(entries, &GlobalRows<T>::column_of, 1);
  send(entries, &GlobalRows<T>::values, each);
  return arrived;
}

template <class T>
void import_rows(Device& device, const GlobalRows<T>& rows, LocalNumbering columns,
                 int block_values, MatrixPart<T>& to) {
  const std::size_t entries = rows.column_of.size();
  const auto lanes = std::bit_ceil(smaller<std::size_t>(32, entries / (2 * rows.starts.size())));
  launch(device, rows.rows(),
         ImportRows<T>{rows.starts.data(), rows.column_of.data(), rows.values.data(), block_values,
                       columns, static_cast<Index>(to.column_of.size() - entries),
                       to.starts.data() + (to.starts.size() - rows.starts.size()),
                       to.column_of.data(), to.values.data()},
         static_cast<int>(lanes));
}

template std::vector<GlobalRows<float>> send_rows(const Matrix<float>&, const Route&,
                                                  const Exchange*);
template void import_rows(Device&, const GlobalRows<float>&, LocalNumbering, int,
                          MatrixPart<float>&);
template std::vector<GlobalRows<double>> send_rows(const Matrix<double>&, const Route&,
                                                   const Exchange*);
template void import_rows(Device&, const GlobalRows<double>&, LocalNumbering, int,
                          MatrixPart<double>&);

}  // namespace yoke
