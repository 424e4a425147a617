#include "yoke/staging/host_moves.hpp"

#include <numeric>

#include "yoke/sparse/ordering/row_order.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

/// Calls copy(new place, old place) for each value of an array whose nodes are put in `order`.
template <class Copy>
void for_each_move(const HostArray& array, const std::vector<Index>& order, const Copy& copy) {
  const RowOrder rows{order.data(), static_cast<int>(array.rows / order.size())};
  for (std::size_t column = 0; column < array.values.size(); column += array.rows) {
    for (Index row = 0; row < array.rows; ++row) copy(column + row, column + rows.given(row));
  }
}

/// One side of a shipment of values that belong to nodes. Node i's start at `start_of(i)`.
template <class T, class StartOf>
std::vector<Parcel> parcels(const T* values, const std::vector<Route::Run>& runs, Device& cpu,
                            const StartOf& start_of) {
  std::vector<Parcel> list;
  for (const Route::Run& run : runs) {
    const GlobalIndex first = start_of(run.offset);
    list.push_back({run.piece, &cpu, const_cast<T*>(values) + first,
                    (start_of(run.offset + run.count) - first) * sizeof(T)});
  }
  return list;
}

}  // namespace

HostArray reordered(const HostArray& array, const std::vector<Index>& order) {
  HostArray to = blank_array(array.rows, array.columns);
  for_each_move(array, order,
                [&](std::size_t now, std::size_t old) { to.values[now] = array.values[old]; });
  return to;
}

HostArray restored(const HostArray& array, const std::vector<Index>& order) {
  HostArray to = blank_array(array.rows, array.columns);
  for_each_move(array, order,
                [&](std::size_t now, std::size_t old) { to.values[old] = array.values[now]; });
  return to;
}

HostArray moved(const HostArray& array, const Route& route, int node_rows) {
  HostArray to = blank_array(route.arriving(0) * node_rows, array.columns);
  for (std::size_t c = 0; c < static_cast<std::size_t>(to.columns); ++c) {
    route.send([&](int) { return array.values.data() + c * array.rows; },
               [&](int) { return to.values.data() + c * to.rows; }, node_rows);
  }
  return to;
}

void move_matrix(const HostMatrix& from, const Route& route, int node_rows, HostMatrix& to) {
  std::vector<GlobalIndex> lengths(from.row_starts.size());
  std::adjacent_difference(from.row_starts.begin(), from.row_starts.end(), lengths.begin());
  to.rows = route.arriving(0) * node_rows;
  to.row_starts.assign(to.rows + 1, 0);
  route.send([&](int) { return lengths.data() + 1; }, [&](int) { return to.row_starts.data() + 1; },
             node_rows);
  std::partial_sum(to.row_starts.begin(), to.row_starts.end(), to.row_starts.begin());
  const auto move_entries = [&](const auto& source, auto& target, int each) {
    Device& cpu = route.senders().device(0);
    target.resize(to.entries() * each);
    Shipment(route.senders().ranks(),
             parcels(source.data(), route.outgoing(), cpu,
                     [&](Index node) { return from.row_starts[node * node_rows] * each; }),
             parcels(target.data(), route.incoming(), cpu,
                     [&](Index node) { return to.row_starts[node * node_rows] * each; }))
        .finish();
  };
  move_entries(from.values, to.values, to.block_values());
  if (!to.needs_pages()) return move_entries(from.column_of, to.column_of, 1);
  std::vector<GlobalIndex> leaving(from.entries());
  for (GlobalIndex k = 0; k < from.entries(); ++k) leaving[k] = from.column(k);
  std::vector<GlobalIndex> arrived;
  move_entries(leaving, arrived, 1);
  to.take(stored_columns(arrived, to.columns));
}

}  // namespace yoke
