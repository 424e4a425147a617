#include "yoke/methods/split/decoupling.hpp"

#include "yoke/methods/split/decoupling_kernels.hpp"

namespace yoke {
namespace {

// In rows near a wall, some of the entries that would cancel are missing.
constexpr double least_cancelling_share = 0.3;

}  // namespace

bool decouple_components(Matrix<double>& block, const FieldRows& field, const MatrixInfo& whole,
                         bool has_ties) {
  const Layout& rows = *block.rows();
  const std::optional<std::vector<Index>> numbers = field.given_order(whole.given_rows());
  const Vector<Index> given =
      numbers ? Vector<Index>(block.rows(), numbers->data()) : Vector<Index>();
  const Vector<double> fields =
      whole.fields != nullptr ? field.gathered(*whole.fields) : Vector<double>();
  block.columns()->update(given);
  block.columns()->update(fields);
  const auto components = [&](int p) {
    return ComponentOrders{block.columns()->numbering(p), given[p], fields[p], rows.total()};
  };

  using Sample = SampleComponentOrders;
  ResultOf<Sample> found;
  for (int p = 0; p < rows.parts(); ++p) {
    if (rows.rows(p) == 0) continue;
    found.add(reduce_to_host(rows.device(p), Sample::samples, Sample{block[p], components(p)}, 32));
  }
  rows.ranks().reduce(found.value, found.sums);
  // Tied bodies are ranges of rows too, and must stay coupled.
  const int orders = has_ties ? ComponentOrders::halves : ComponentOrders::count;
  int best = -1;
  double most_dropped = 0;
  for (int order = 0; order < orders; ++order) {
    const double dropped = found[Sample::orders + order];
    if (found[order] > least_cancelling_share * found[2 * Sample::orders] &&
        dropped > most_dropped) {
      best = order;
      most_dropped = dropped;
    }
  }
  if (best < 0) return false;
  for_each_row(
      rows,
      [&](int p) {
        return ClearOtherComponents{block[p], components(p), best, block.values_to_renew(p)};
      },
      block.lanes());
  block = extract_block(block, {});
  return true;
}

}  // namespace yoke
