#include "yoke/staging/edges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "yoke/core/error.hpp"
#include "yoke/sparse/distribution/transfer.hpp"
#include "yoke/staging/shape.hpp"

namespace yoke {
namespace {

constexpr Index no_node = -1;
// Finite element libraries compute a gradient by interpolation, and so with rounding.
constexpr double gradient_rounding = 1e-9;

/// The nodes that some edges touch, in the order in which they meet them.
class MetNodes {
 public:
  explicit MetNodes(const std::vector<Index>& ends) {
    Index highest = 0;
    for (const Index node : ends) {
      if (node != no_node) lowest_ = std::min(lowest_, node), highest = std::max(highest, node);
    }
    places_.assign(std::max(0, highest - lowest_ + 1), no_node);
    for (std::size_t k = 0; k < ends.size(); ++k) {
      if (ends[k] == no_node || place_of(ends[k]) != no_node) continue;
      places_[ends[k] - lowest_] = static_cast<Index>(nodes.size());
      nodes.push_back(ends[k]);
      first_ends.push_back(static_cast<double>(k));
    }
  }
  [[nodiscard]] Index place_of(Index node) const { return places_[node - lowest_]; }

  std::vector<Index> nodes;
  std::vector<double> first_ends;  // Where each is first among the ends.

 private:
  Index lowest_ = std::numeric_limits<Index>::max();
  std::vector<Index> places_;
};

/// For each of `nodes`, the least of the values that all ranks give it. Each node's values meet on
/// one piece, which answers all who sent one.
std::vector<double> least_over_ranks(const Layout& layout, const std::vector<Index>& nodes,
                                     std::vector<double> values) {
  const int pieces = layout.pieces();
  std::vector<std::vector<Index>> asked(pieces);
  std::vector<std::vector<double>> offered(pieces);
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    asked[nodes[k] % pieces].push_back(nodes[k]);
    offered[nodes[k] % pieces].push_back(values[k]);
  }
  std::vector<Letter> letters;
  for (int piece = 0; piece < pieces; ++piece) {
    if (asked[piece].empty()) continue;
    letters.push_back({layout.piece(0), piece});
    letters.back().put(asked[piece]).put(offered[piece]);
  }
  letters = layout.post(std::move(letters));

  std::unordered_map<Index, double> least;
  asked.clear();
  for (Letter& letter : letters) {
    const std::vector<Index>& theirs = asked.emplace_back(letter.take<Index>());
    const std::vector<double> given = letter.take<double>();
    for (std::size_t k = 0; k < theirs.size(); ++k) {
      double& known = least.try_emplace(theirs[k], given[k]).first->second;
      known = std::min(known, given[k]);
    }
  }
  for (std::size_t k = 0; k < letters.size(); ++k) {
    std::vector<double> answers(asked[k].size());
    std::ranges::transform(asked[k], answers.begin(), [&](Index node) { return least[node]; });
    letters[k] = Letter{letters[k].to, letters[k].from}.put(answers);
  }
  for (Letter& letter : layout.post(std::move(letters)))
    offered[letter.from] = letter.take<double>();
  std::vector<std::size_t> taken(pieces);
  for (std::size_t k = 0; k < nodes.size(); ++k) {
    values[k] = offered[nodes[k] % pieces][taken[nodes[k] % pieces]++];
  }
  return values;
}

/// The first node and the last of each edge in turn.
std::vector<Index> ends_of_edges(const HostMatrix& gradient, bool is_transposed,
                                 const HintNames& names) {
  std::vector<Index> ends(2 * std::size_t(is_transposed ? gradient.columns : gradient.rows),
                          no_node);
  for (Index row = 0; row < gradient.rows; ++row) {
    for (GlobalIndex k = gradient.row_starts[row]; k < gradient.row_starts[row + 1]; ++k) {
      const double value = gradient.values[k];
      const bool is_real = !gradient.is_complex() || gradient.imaginary[k] == 0;
      if (is_real && std::fabs(value) <= gradient_rounding) continue;
      const Index edge = is_transposed ? gradient.column_of[k] : row;
      Index& end = ends[2 * std::size_t(edge) + (value > 0 ? 1 : 0)];
      if (!is_real || end != no_node || std::fabs(std::fabs(value) - 1) > gradient_rounding) {
        throw InputError(fmt::format(
            "{}: {} {} must have one -1 and one 1, at the ends of its edge, as for edge elements "
            "of the lowest order. Only the entry of a fixed node may be left out",
            names.gradient, is_transposed ? "column" : "row", edge + names.first_column));
      }
      end = is_transposed ? row : gradient.column_of[k];
    }
  }
  return ends;
}

/// One axis of the coordinates of `nodes`, where each rank has those of its rows of `holders`.
std::vector<double> fetch_axis(std::vector<Index> nodes, const double* own, const Layout& holders) {
  const std::size_t wanted = nodes.size();
  std::vector<double> values(wanted, HUGE_VAL);
  values.insert(values.end(), own, own + holders.rows(0));
  nodes.resize(values.size());
  std::iota(nodes.end() - holders.rows(0), nodes.end(), static_cast<Index>(holders.first(0)));
  values = least_over_ranks(holders, nodes, std::move(values));
  values.resize(wanted);
  return values;
}

}  // namespace

void resolve_edges(Hints& hints, Index own_rows, const RanksPtr& ranks, const HintNames& names) {
  const bool has_coordinates = hints.coordinates.has_value();
  const HostMatrix gradient = std::exchange(hints.gradient, std::nullopt).value_or(HostMatrix());
  const HostArray points = std::exchange(hints.coordinates, std::nullopt).value_or(HostArray());
  const std::unique_ptr<Device> cpu = make_cpu_device(1);
  const Layout holders({cpu.get()}, {points.rows}, ranks);
  const bool has_all_rows = ranks->sum(own_rows) == own_rows;
  const bool is_transposed =
      has_all_rows && gradient.rows != own_rows && gradient.columns == own_rows;
  const auto nodes =
      static_cast<Index>(ranks->max(is_transposed ? gradient.rows : gradient.columns));
  const auto axes = static_cast<int>(ranks->max(points.columns));
  const bool all_have_all_points = !ranks->any(own_rows > 0 && points.rows != nodes);
  if (!ranks->any(has_coordinates)) {
    throw InputError(names.gradient + " needs the coordinates of its nodes too");
  }
  if (hints.block_size > 1) {
    throw InputError(fmt::format("{} is for a system with one unknown on each edge, but {} is {}",
                                 names.gradient, names.block_size, *hints.block_size));
  }
  if (own_rows > 0 && !is_transposed && (gradient.rows != own_rows || gradient.columns != nodes)) {
    throw InputError(fmt::format(
        "{} is {} x {}, but must be {} x nodes: a row for each row of {}, and none for an edge "
        "that was eliminated",
        names.gradient, gradient.rows, gradient.columns, own_rows, names.matrix));
  }
  if ((!all_have_all_points && holders.total() != nodes) || axes < 2 ||
      (points.rows > 0 && points.columns != axes)) {
    throw InputError(fmt::format(
        "{} is {} x {}, but the discrete gradient has {} nodes, so it must be {} x 2 or 3",
        names.coordinates, holders.total(), points.columns, nodes, nodes));
  }

  std::vector<Index> ends;
  if (own_rows > 0) ends = ends_of_edges(gradient, is_transposed, names);
  const MetNodes met(ends);
  if (!ranks->any(!met.nodes.empty())) throw InputError(names.gradient + " is all zeros");
  HostArray edges = blank_array(own_rows, 2 + axes);
  const std::size_t rows = own_rows;
  for (std::size_t k = 0; k < ends.size(); ++k) edges.values[k % 2 * rows + k / 2] = ends[k];
  for (std::size_t axis = 0; axis < std::size_t(axes); ++axis) {
    const double* own = points.values.data() + axis * points.rows;
    const auto fetched =
        all_have_all_points ? std::vector<double>() : fetch_axis(met.nodes, own, holders);
    const auto at = [&](Index node) {
      return all_have_all_points ? own[node] : fetched[met.place_of(node)];
    };
    for (std::size_t i = 0; i < rows; ++i) {
      // An edge to an eliminated node has no known length, and is left to the smoother.
      if (ends[2 * i] == no_node || ends[2 * i + 1] == no_node) continue;
      edges.values[(2 + axis) * rows + i] = at(ends[2 * i + 1]) - at(ends[2 * i]);
    }
  }
  hints.edges = std::move(edges);
  hints.block_size = 1;
}

EdgeMesh upload_edges(const HostArray& edges, const LayoutPtr& rows, bool is_complex) {
  const int width = is_complex ? 2 : 1;
  const LayoutPtr layout = rows->narrowed(width);
  const auto count = static_cast<std::size_t>(layout->rank_rows());
  const auto at = [&](std::size_t edge, std::size_t column) {
    return edges.values[column * edges.rows + edge * width];
  };
  std::vector<Index> ends(2 * count);
  for (std::size_t k = 0; k < ends.size(); ++k) ends[k] = static_cast<Index>(at(k / 2, k % 2));

  // A node belongs to the part of its first edge. So unused nodes drop out, and halos are small.
  MetNodes met(ends);
  const auto agreed = [&](std::vector<double> values) {
    if (layout->ranks().size() == 1) return values;
    return least_over_ranks(*layout, met.nodes, std::move(values));
  };
  for (double& end : met.first_ends) end += 2 * static_cast<double>(layout->first(0));
  std::vector<double> numbers = agreed(met.first_ends);
  std::vector<Index> shares(layout->parts());
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    if (numbers[k] != met.first_ends[k]) continue;
    ++shares[layout->part_of(layout->owner(static_cast<GlobalIndex>(numbers[k]) / 2))];
  }
  const LayoutPtr nodes = layout->with_rows(shares);
  GlobalIndex next = nodes->first(0);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    numbers[k] = numbers[k] == met.first_ends[k] ? static_cast<double>(next++) : HUGE_VAL;
  }
  numbers = agreed(std::move(numbers));

  const auto gradient = std::make_shared<HostMatrix>();
  gradient->rows = static_cast<Index>(count);
  gradient->columns = static_cast<Index>(nodes->total());
  const auto number_of = [&](Index node) {
    return node == no_node ? no_node : static_cast<Index>(numbers[met.place_of(node)]);
  };
  for (std::size_t i = 0; i < count; ++i) {
    std::array entries{std::pair(number_of(ends[2 * i]), -1.0),
                       std::pair(number_of(ends[2 * i + 1]), 1.0)};
    if (entries[1] < entries[0]) std::swap(entries[0], entries[1]);
    for (const auto& [node, value] : entries) {
      if (node != no_node) gradient->column_of.push_back(node), gradient->values.push_back(value);
    }
    gradient->row_starts.push_back(std::ssize(gradient->values));
  }
  EdgeMesh mesh{upload(*gradient, layout, nodes), {}, false, gradient, is_complex};
  std::vector<double> lengths(count);
  for (Index column = 2; column < edges.columns; ++column) {
    for (std::size_t i = 0; i < count; ++i) lengths[i] = at(i, column);
    mesh.vectors.emplace_back(layout, lengths.data());
  }
  return mesh;
}

}  // namespace yoke
