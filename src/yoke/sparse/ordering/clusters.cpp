#include "yoke/sparse/ordering/clusters.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "yoke/device/algorithms.hpp"
#include "yoke/parts/exchange.hpp"
#include "yoke/parts/exchange_kernels.hpp"
#include "yoke/sparse/distribution/distribution_kernels.hpp"
#include "yoke/sparse/ordering/clusters_kernels.hpp"
#include "yoke/sparse/ordering/partition.hpp"

namespace yoke {
namespace {

constexpr Index least_cluster_nodes = 64;
// These two bound what the first rank gets: the clusters, and the nodes of each that show its
// edges.
constexpr GlobalIndex most_clusters = 1 << 16;
constexpr Index sampled_cluster_nodes = 24;
constexpr Index boundary_samples = 2003;
constexpr double worthwhile_halo = 0.7;  // As a share of the old one.
constexpr double most_imbalance = 1.2;

/// Collective: the share of a sample of the nodes for which is_boundary(node) holds.
template <class IsBoundary>
double boundary_share(const Layout& nodes, const IsBoundary& is_boundary) {
  std::array<double, 2> found_and_seen{};
  for (Index node = 0; node < nodes.rows(0); node += nodes.rows(0) / boundary_samples + 1) {
    found_and_seen[0] += is_boundary(node) ? 1 : 0;
    ++found_and_seen[1];
  }
  nodes.ranks().reduce(found_and_seen, 2);
  return found_and_seen[0] / found_and_seen[1];
}

/// Collective: on the first rank, the graph of all ranks' edges in both directions.
HostMatrix gathered_graph(const std::vector<std::array<Index, 2>>& edges, Index vertices,
                          const Layout& holders) {
  std::vector<Letter> letters{{holders.piece(0), 0}};
  letters[0].put(edges);
  std::vector<std::vector<Index>> neighbours(holders.ranks().is_first() ? vertices : 0);
  for (Letter& letter : holders.post(std::move(letters))) {
    for (const auto& [from, to] : letter.take<std::array<Index, 2>>()) {
      neighbours[from].push_back(to);
      neighbours[to].push_back(from);
    }
  }
  HostMatrix graph;
  graph.columns = graph.rows = static_cast<Index>(neighbours.size());
  for (std::vector<Index>& own : neighbours) {
    std::ranges::sort(own);
    std::unique_copy(own.begin(), own.end(), std::back_inserter(graph.column_of));
    graph.row_starts.push_back(std::ssize(graph.column_of));
  }
  return graph;
}

class Clusters {
 public:
  Clusters(const HostMatrix& matrix, LayoutPtr nodes, int node_rows)
      : matrix_(matrix),
        nodes_(std::move(nodes)),
        cpu_(nodes_->device(0)),
        size_(
            std::max<GlobalIndex>(least_cluster_nodes, divide_up(nodes_->total(), most_clusters))),
        count_(divide_up<GlobalIndex>(nodes_->total(), size_)),
        node_of_entry_(matrix.entries()),
        graph_{matrix.row_starts.data(), node_of_entry_.data(), node_rows} {
    const auto entries = static_cast<Index>(matrix.entries());
    const Buffer<GlobalIndex> global(cpu_, entries);
    launch(cpu_, entries,
           ListNodesOfRows<Index>{matrix.column_of.data(), node_rows, global.data()});
    halo_.emplace(nodes_, [&](int /*part*/) { return global.span(); });
    launch(cpu_, entries,
           LocaliseColumns{global.data(), halo_->numbering(0), node_of_entry_.data()});
    grow();
  }

  /// Gives each cluster its rank, and its place in the new order. Returns false if that leaves a
  /// rank with too much.
  bool assign(std::span<const double> shares) {
    const HostMatrix graph = gathered_graph(sample_edges(), count_, *nodes_);
    adopt_leftovers();
    const std::vector<double> weights = weigh();
    std::vector<double> places_and_ranks(2 * std::size_t(count_));
    if (nodes_->ranks().is_first()) {
      const Partition found =
          partition_anew(graph, shares, 1, true, std::span(weights).first(count_));
      for (Index place = 0, rank = 0, end = found.rows[0]; place < count_; ++place) {
        while (place == end) end += found.rows[++rank];
        places_and_ranks[found.order[place]] = place;
        places_and_ranks[count_ + found.order[place]] = rank;
      }
    }
    nodes_->ranks().reduce(places_and_ranks, 2 * count_);
    place_of_.assign(places_and_ranks.begin(), places_and_ranks.begin() + count_);
    rank_of_.assign(places_and_ranks.begin() + count_, places_and_ranks.end());
    place_of_.push_back(count_);
    rank_of_.push_back(std::ranges::max(rank_of_));

    std::vector<double> loads(shares.size());
    for (Index cluster = 0; cluster < count_; ++cluster)
      loads[rank_of_[cluster]] += weights[cluster];
    const double due =
        std::reduce(loads.begin(), loads.end()) / std::reduce(shares.begin(), shares.end());
    return std::ranges::equal(loads, shares, [&](double load, double share) {
      return load <= most_imbalance * due * share;
    });
  }

  [[nodiscard]] double new_boundary_share() const {
    halo_->update(cluster_of_);
    const Index* const cluster_of = cluster_of_[0];
    return boundary_share(*nodes_, [&](Index node) {
      return std::ranges::any_of(neighbours(node), [&](Index other) {
        return rank_of_[cluster_of[other]] != rank_of_[cluster_of[node]];
      });
    });
  }

  Migration migration() && {
    Migration moves;
    const Index own = nodes_->rows(0);
    std::vector<Index> places(own);
    for (Index node = 0; node < own; ++node) places[node] = place_of_[cluster_of_[0][node]];
    moves.departures = order_by(places);
    std::vector<Route::Run> runs;
    for (Index k = 0; k < own; ++k) {
      const Index cluster = cluster_of_[0][moves.departures[k]];
      if (runs.empty() || runs.back().piece != rank_of_[cluster])
        runs.push_back({0, rank_of_[cluster], k, 0});
      ++runs.back().count;
      places[k] = place_of_[cluster];
    }
    moves.route = Route(nodes_, nodes_, std::move(runs));

    // The new owner numbers the nodes, and tells the old one.
    std::vector<Index> arrived(moves.route.arriving(0));
    const auto in = [](std::vector<Index>& values) { return [&](int) { return values.data(); }; };
    moves.route.send(in(places), in(arrived));
    moves.arrivals = order_by(arrived);
    auto next = static_cast<Index>(nodes_->with_rows({moves.route.arriving(0)})->first(0));
    for (const Index place : moves.arrivals) arrived[place] = next++;
    moves.route.reversed().send(in(arrived), in(places));
    Vector<Index> new_nodes = std::move(cluster_of_);
    for (Index k = 0; k < own; ++k) new_nodes[0][moves.departures[k]] = places[k];

    halo_->update(new_nodes);
    launch(cpu_, static_cast<Index>(matrix_.entries()),
           RenumberColumns{matrix_.column_of.data(), new_nodes[0], graph_.node_rows,
                           node_of_entry_.data()});
    moves.new_columns = std::move(node_of_entry_);
    return moves;
  }

 private:
  [[nodiscard]] std::span<const Index> neighbours(Index node) const {
    return {node_of_entry_.data() + graph_.begin(node), node_of_entry_.data() + graph_.end(node)};
  }

  [[nodiscard]] std::vector<Index> order_by(const std::vector<Index>& places) const {
    return group_by_key(cpu_, places.data(), static_cast<Index>(places.size()), count_ + 1)
        .order.to_host();
  }

  void grow() {
    cluster_of_ = Vector<Index>(nodes_);
    Vector<Index> next(nodes_);
    launch(cpu_, nodes_->rows(0), PlantClusters{nodes_->first(0), size_, cluster_of_[0]});
    const double mean_row = nodes_->ranks().sum(static_cast<double>(matrix_.entries())) /
                            static_cast<double>(matrix_.columns);
    longest_row_ = static_cast<GlobalIndex>(100 + 10 * mean_row);
    double members = 0;
    // The radius of a cluster is largest on a plane, apart from chains, which may stay behind.
    for (auto rounds = static_cast<int>(4 * std::sqrt(size_)); rounds > 0; --rounds) {
      halo_->update(cluster_of_);
      const double joined = total_over_rows(*nodes_, [&](int p) {
        return GrowClusters{graph_, longest_row_, cluster_of_[p], next[p]};
      })[0];
      std::swap(cluster_of_, next);
      members += joined;
      if (joined <= 1e-4 * members) break;
    }
    halo_->update(cluster_of_);
  }

  [[nodiscard]] std::vector<std::array<Index, 2>> sample_edges() const {
    const Index* const cluster_of = cluster_of_[0];
    std::vector<std::array<Index, 2>> edges;
    for (Index node = 0; node < nodes_->rows(0); ++node) {
      const Index own = cluster_of[node];
      if (hash_of(nodes_->first(0) + node) % size_ >= sampled_cluster_nodes || own == no_cluster ||
          std::ssize(neighbours(node)) > longest_row_) {
        continue;
      }
      // One edge a node is enough, if the choice among its neighbours varies.
      const auto around = neighbours(node);
      const auto leads_out = [&](Index other) {
        return cluster_of[other] != own && cluster_of[other] != no_cluster;
      };
      const auto middle = around.begin() + (around.empty() ? 0 : hash_of(~node) % around.size());
      auto found = std::find_if(middle, around.end(), leads_out);
      if (found == around.end()) found = std::find_if(around.begin(), middle, leads_out);
      if (found != around.end() && leads_out(*found)) edges.push_back({own, cluster_of[*found]});
    }
    return edges;
  }

  /// A node that no cluster has reached joins the one of its own number. A short last node gets one
  /// to itself, past all others.
  void adopt_leftovers() {
    Index* const cluster_of = cluster_of_[0];
    for (Index node = 0; node < nodes_->rows(0); ++node) {
      if (cluster_of[node] == no_cluster) cluster_of[node] = (nodes_->first(0) + node) / size_;
    }
    if (matrix_.rows % graph_.node_rows != 0) cluster_of[nodes_->rows(0) - 1] = count_;
  }

  [[nodiscard]] std::vector<double> weigh() const {
    std::vector<double> weights(count_ + 1);
    for (Index row = 0; row < matrix_.rows; ++row) {
      weights[cluster_of_[0][row / graph_.node_rows]] +=
          static_cast<double>(1 + matrix_.row_starts[row + 1] - matrix_.row_starts[row]);
    }
    nodes_->ranks().reduce(weights, count_ + 1);
    return weights;
  }

  const HostMatrix& matrix_;
  LayoutPtr nodes_;
  Device& cpu_;
  Index size_;
  Index count_;
  std::vector<Index> node_of_entry_;
  NodeGraph graph_;
  std::optional<Exchange> halo_;
  GlobalIndex longest_row_ = 0;
  Vector<Index> cluster_of_;
  std::vector<Index> place_of_;
  std::vector<int> rank_of_;
};

}  // namespace

std::optional<Migration> partition_by_clusters(const HostMatrix& matrix, const Layout& rows,
                                               int node_rows, std::span<const double> shares) {
  if (rows.ranks().any(matrix.needs_pages() || matrix.entries() > most_unpaged_columns))
    return std::nullopt;
  const LayoutPtr nodes = rows.with_rows({divide_up(matrix.rows, node_rows)});
  const double old_halo = boundary_share(*nodes, [&](Index node) {
    const GlobalIndex begin = matrix.row_starts[node * node_rows];
    const GlobalIndex end = matrix.row_starts[node * node_rows + 1];
    return begin < end &&
           !(rows.owns(0, matrix.column(begin)) && rows.owns(0, matrix.column(end - 1)));
  });
  if (old_halo <= small_halo) return std::nullopt;
  Clusters clusters(matrix, nodes, node_rows);
  if (!clusters.assign(shares) || clusters.new_boundary_share() > worthwhile_halo * old_halo)
    return std::nullopt;
  return std::move(clusters).migration();
}

}  // namespace yoke
