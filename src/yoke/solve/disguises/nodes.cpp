#include "yoke/solve/disguises/nodes.hpp"

#include <algorithm>
#include <numeric>

#include "yoke/device/algorithms.hpp"
#include "yoke/solve/disguises/nodes_kernels.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

// Of all rows, those in whole nodes.
constexpr double least_whole_share = 0.5;

/// Whether most rows have the columns of equally many others.
bool has_alike_rows(const Matrix<double>& a) {
  const auto counts = total_over_sample(a, [&](int p) { return SampleAlikeRows{a[p]}; });
  return *std::max_element(counts.value + 2, counts.value + counts.count) >
         1.2 * least_whole_share * counts[0];
}

/// The search for nodes, in the order of its steps. Its vectors have the ghosts of the matrix.
class NodeSearch {
 public:
  explicit NodeSearch(const DeviceProblem& problem)
      : problem_(problem), a_(problem.matrix), rows_(a_.rows()) {
    if (problem.coordinates.empty()) {
      hashes_ = Vector<double>(rows_);
      const auto hash = [&](int p) {
        return HashColumns{a_[p], a_.columns()->numbering(p), hashes_[p]};
      };
      for_each_row(*rows_, hash, a_.lanes());
      a_.columns()->update(hashes_);
    }
    for (const Vector<double>& along : problem.coordinates) a_.columns()->update(along);
    a_.columns()->update(given_);
    for (int p = 0; p < a_.parts(); ++p) nodes_before_.emplace_back(a_.device(p), a_[p].rows + 1);
  }

  /// Returns the size of a whole node, or 1 if most rows are in none.
  int find_block_size() {
    auto counts = rank_rows();
    const int size = static_cast<int>(
        std::max_element(counts.value + 1, counts.value + counts.count) - counts.value);
    if (size == 1 || counts[size] <= least_whole_share * rows_->total()) return 1;
    const auto has_larger = [&] {
      return std::accumulate(counts.value + size + 1, counts.value + counts.count, counts[0]) > 0;
    };
    if (!has_larger()) return size;
    // Nodes that are in only one cell, as at a corner, have the same columns as each other.
    shares_ = Vector<Index>(rows_);
    for_each_row(*rows_, [&](int p) { return ShareByRank{ranks_[p], size, shares_[p]}; });
    a_.columns()->update(shares_);
    counts = rank_rows();
    return has_larger() ? 1 : size;
  }

  /// From now on, rows at one position are mates even if they are neither coupled nor adjacent.
  void group_by_position() {
    shares_ = {};
    buckets_ = Vector<Index>(rows_);
    for (int p = 0; p < a_.parts(); ++p) {
      const Index rows = a_[p].rows;
      launch(a_.device(p), rows,
             HashKeys{NodeKeys::of_columns(problem_.coordinates, p), rows, buckets_[p]});
      groups_.push_back(group_by_key(a_.device(p), buckets_[p], rows, rows));
    }
  }

  /// Returns whether they behave as the components of a displacement do. The unknowns within a cell
  /// of a high-order scalar element also have the same columns, but do not.
  bool guess_components(int block_size) {
    const auto counts = total_over_rows(*rows_, [&](int p) {
      return GuessComponent{a_[p], sizes_[p], ranks_[p], block_size, components_[p]};
    });
    a_.columns()->update(components_);
    return counts[1] > 0.4 * counts[0];
  }

  std::optional<Rearrangement> place_rows(int block_size) {
    std::vector<Index> counts(a_.parts());
    for (int p = 0; p < a_.parts(); ++p)
      counts[p] = counts_to_starts(a_.device(p), nodes_before_[p]);
    const LayoutPtr nodes = rows_->with_rows(counts);
    Vector<double> numbers(rows_);
    for_each_row(*rows_, [&](int p) {
      return NumberFirstRows{ranks_[p], nodes_before_[p].data(), nodes->first(p), numbers[p]};
    });
    a_.columns()->update(numbers);
    Vector<double> places(rows_);
    const double homeless = total_over_rows(*rows_, [&](int p) {
      return PlaceInNode{a_[p],          keys(p),    numbers[p], ranks_[p],
                         components_[p], block_size, places[p]};
    })[0];
    if (homeless > 0) return std::nullopt;
    const bool pads = nodes->total() * block_size > rows_->total();
    return into_nodes(
        places, nodes->widened(block_size), block_size,
        pads ? "some of its nodes lacked unknowns" : "the unknowns of its nodes were apart");
  }

 private:
  [[nodiscard]] NodeKeys keys(int part) const {
    NodeKeys keys = NodeKeys::of_columns(problem_.coordinates, part);
    if (!hashes_.empty()) keys.of[0] = hashes_[part];
    keys.shares = shares_[part];
    if (groups_.empty()) return keys;
    keys.buckets = buckets_[part];
    keys.bucket_starts = groups_[part].starts.data();
    keys.bucket_members = groups_[part].order.data();
    return keys;
  }

  Totals<largest_block + 1> rank_rows() {
    const auto counts = total_over_rows(*rows_, [&](int p) {
      return RankInNode{a_[p], keys(p), given_[p], sizes_[p], ranks_[p], nodes_before_[p].data()};
    });
    a_.columns()->update(sizes_);
    a_.columns()->update(ranks_);
    return counts;
  }

  const DeviceProblem& problem_;
  const Matrix<double>& a_;
  const LayoutPtr& rows_;
  Vector<double> given_ = given_numbers(problem_);
  Vector<double> hashes_;
  Vector<Index> shares_;
  Vector<Index> buckets_;
  std::vector<Groups> groups_;
  Vector<Index> sizes_{rows_};
  Vector<Index> ranks_{rows_};
  Vector<Index> components_{rows_};
  std::vector<Buffer<Index>> nodes_before_;
};

}  // namespace

std::optional<Rearrangement> gather_nodes(const SystemProfile& profile) {
  const DeviceProblem& problem = profile.problem;
  if (!may_hide_nodes(profile)) return std::nullopt;
  const bool has_positions = !problem.coordinates.empty();
  if (!has_positions && (problem.block_size > 1 || !has_alike_rows(problem.matrix))) {
    return std::nullopt;
  }
  NodeSearch search(problem);
  int block_size = search.find_block_size();
  // This comes second, since it would also join the nodes of bodies that only touch.
  if (block_size < std::ssize(problem.coordinates)) {
    search.group_by_position();
    block_size = search.find_block_size();
  }
  if (block_size == 1) return std::nullopt;
  if (!search.guess_components(block_size) && !has_positions) return std::nullopt;
  return search.place_rows(block_size);
}

bool may_hide_nodes(const SystemProfile& profile) {
  const DeviceProblem& problem = profile.problem;
  const bool knows_nodes = !problem.coordinates.empty() && problem.has_nodal_coordinates;
  return !knows_nodes && problem.matrix.block_rows() == 1 && !problem.conjugate &&
         profile.matrix.zero_diagonals == 0 && !profile.matrix.looks_like_diffusion();
}

std::optional<Rearrangement> into_nodes(const Vector<double>& places, const LayoutPtr& rows,
                                        int block_size, std::string description) {
  Vector<double> ones(places.layout());
  fill(ones, 1);
  const Matrix<double> moves = transpose(one_entry_a_row(places, ones, rows));
  Vector<double> arrivals(rows);
  make_operator(moves)->apply(ones, arrivals);
  if (largest_size(arrivals) > 1) return std::nullopt;
  return Rearrangement{moves, moves, block_size, std::move(description)};
}

}  // namespace yoke
