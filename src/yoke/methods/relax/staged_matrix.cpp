#include "yoke/methods/relax/staged_matrix.hpp"

#include <algorithm>
#include <atomic>

#include "yoke/methods/relax/sweep_kernel.hpp"
#include "yoke/parts/vector_kernels.hpp"
#include "yoke/sparse/ordering/ordering.hpp"

namespace yoke {
namespace {

// An x this short stays in a cache in any order.
constexpr GlobalIndex most_cached_values = 1 << 15;
constexpr Index rows_per_turn = 512;

/// Cores that share memory do not get equal shares of its speed, so they take rows as they go.
template <class Kernel>
void launch_in_turns(Device& device, Index rows, const Kernel& kernel, int lanes) {
  if (device.kind() != DeviceKind::cpu || rows < 4 * rows_per_turn * as_host(device).threads()) {
    return launch(device, rows, kernel, lanes);
  }
  std::atomic<GlobalIndex> next = 0;
  const auto take_turns = [&](Index /*begin*/, Index /*end*/, double* /*totals*/) {
    const Kernel own = kernel;
    for (GlobalIndex i = 0; (i = next.fetch_add(rows_per_turn)) < rows;) {
      const GlobalIndex end = std::min<GlobalIndex>(i + rows_per_turn, rows);
      for (; i < end; ++i) own(static_cast<Index>(i), Lanes{});
    }
  };
  ++device.counters().launches;
  as_host(device).run_items(rows, lanes, take_turns, {});
}

}  // namespace

StagedMatrix::StagedMatrix(const Matrix<double>& a, const Pattern& pattern, Stages stages,
                           Purpose purpose, bool in_single)
    : nodes_(a.rows()),
      size_(a.block_rows()),
      stages_(stages.count),
      in_single_(in_single),
      parts_(a.parts()),
      rhs_(a.scalar_rows()),
      x_(rhs_.layout()) {
  const bool has_ghosts = purpose == Purpose::sweeps && a.columns()->has_ghosts();
  if (has_ghosts) a.columns()->update(stages.of_row);
  Vector<Index> place_of(nodes_);
  for (const int p : nodes_->launch_order()) {
    order_rows(pattern, p, stages.of_row[p], purpose, place_of[p]);
  }
  if (has_ghosts) renumber_ghosts(*a.columns(), stages.of_row, place_of);
  for (const int p : nodes_->launch_order()) {
    lay_out_rows(p,
                 {a[p], pattern.starts[p].data(), pattern.column_of[p].data(),
                  has_ghosts ? a[p].columns : a[p].rows, stages.of_row[p], parts_[p].row_at.data(),
                  place_of[p], nullptr},
                 purpose);
  }
}

void StagedMatrix::order_rows(const Pattern& pattern, int p, const Index* stage_of, Purpose purpose,
                              Index* place_of) {
  Device& device = nodes_->device(p);
  const Index rows = nodes_->rows(p);
  const bool reorders =
      purpose == Purpose::sweeps && GlobalIndex{rows} * size_ > most_cached_values;
  const Buffer<Index> sequence = reorders ? reverse_cuthill_mckee(pattern, p) : Buffer<Index>();
  const Buffer<Index> keys(device, rows);
  const InteriorRows marks{pattern.starts[p].data(), pattern.column_of[p].data(), rows};
  launch(device, rows, KeyByStage{marks, sequence.data(), stage_of, keys.data()});
  Groups groups = group_by_key(device, keys.data(), rows, 2 * stages_);
  launch(device, rows, PlaceRows{sequence.data(), groups.order.data(), place_of});
  parts_[p].starts = groups.starts.to_host();
  parts_[p].row_at = std::move(groups.order);
}

/// Gives each ghost its place in the inner x, where those of a stage are adjacent.
void StagedMatrix::renumber_ghosts(const Exchange& given, const Vector<Index>& stage_of,
                                   const Vector<Index>& place_of) {
  given.update(place_of);
  std::vector wanted(stages_, Exchange::Wanted(nodes_->parts()));
  for (int p = 0; p < nodes_->parts(); ++p) {
    Device& device = nodes_->device(p);
    const std::span ghosts(given.host_numbering(p).ghosts, given.ghost_count(p));
    const auto stages = read_values(device, stage_of.ghosts(p, ghosts.size()), ghosts.size());
    auto places = read_values(device, place_of.ghosts(p, ghosts.size()), ghosts.size());
    const auto staged_row = [&](std::size_t k) {
      return nodes_->start(nodes_->owner(ghosts[k])) + places[k];
    };
    for (std::size_t k = 0; k < ghosts.size(); ++k) wanted[stages[k]][p].push_back(staged_row(k));

    std::vector<Index>& starts = parts_[p].ghost_starts;
    std::size_t most = 0;
    for (Exchange::Wanted& of_stage : wanted) {
      std::ranges::sort(of_stage[p]);
      most = std::max(most, of_stage[p].size());
    }
    starts.push_back(nodes_->rows(p) + static_cast<Index>(most));
    for (const Exchange::Wanted& of_stage : wanted) {
      starts.push_back(starts.back() + static_cast<Index>(of_stage[p].size()));
    }
    for (std::size_t k = 0; k < ghosts.size(); ++k) {
      const std::vector<GlobalIndex>& rows = wanted[stages[k]][p];
      places[k] = starts[stages[k]] +
                  static_cast<Index>(std::ranges::lower_bound(rows, staged_row(k)) - rows.begin());
    }
    write_values(device, place_of.ghosts(p, ghosts.size()), places.data(), places.size());
    x_.ghosts(p, (most + ghosts.size()) * size_);
  }
  ghosts_.reserve(stages_);
  for (const Exchange::Wanted& of_stage : wanted) ghosts_.emplace_back(nodes_, of_stage);
}

void StagedMatrix::keep_ghosts(int stage, Exchange::Messages messages) {
  Exchange::end(std::move(messages));
  for (int p = 0; p < nodes_->parts(); ++p) {
    copy_values(nodes_->device(p), x_[p] + parts_[p].ghost_starts[stage] * size_,
                x_[p] + nodes_->rows(p) * size_,
                std::size_t(ghosts_[stage].ghost_count(p)) * size_);
  }
}

void StagedMatrix::lay_out_rows(int p, SplitSides split, Purpose purpose) {
  Device& device = nodes_->device(p);
  const Index rows = nodes_->rows(p);
  Part& part = parts_[p];
  part.bounds = Buffer<Index>(device, 2 * std::size_t(rows) + 1);
  split.bounds = part.bounds.data();
  launch(device, rows, split);
  const std::size_t blocks = counts_to_starts(device, part.bounds);
  part.column_of = Buffer<Index>(device, blocks + lookahead);
  part.source_of = Buffer<Index>(device, blocks);
  split.column_of = part.column_of.data();
  split.source_of = part.source_of.data();
  launch(device, rows, split);
  launch(device, lookahead, Fill<Index>{split.column_of + blocks, 0});
  if (purpose == Purpose::factors) {
    launch(device, rows, SortSides{split.bounds, split.column_of, split.source_of});
  }
  const std::size_t each = size_ * size_;
  part.singles = Buffer<float>(device, in_single_ ? blocks * each : 0);
  part.doubles = Buffer<double>(device, in_single_ ? 0 : blocks * each);
  part.inverses = Buffer<double>(device, Diagonals::count(rows, size_));
}

template <class T>
void StagedMatrix::load_rhs(const Vector<T>& b) {
  unsent_stage_.reset();
  for_each_row(*x_.layout(), [&](int p) {
    const Part& part = parts_[p];
    return GatherStaged<T>{part.row_at.data(), {part.inverses.data(), size_}, b[p], rhs_[p]};
  });
}

template <class T>
void StagedMatrix::load_x(const Vector<T>& x) {
  for_each_row(*x_.layout(), [&](int p) {
    return GatherStaged<T>{parts_[p].row_at.data(), {nullptr, size_}, x[p], x_[p]};
  });
  for (int stage = 0; stage < std::ssize(ghosts_); ++stage) {
    keep_ghosts(stage, ghosts_[stage].begin(x_));
  }
}

template <class T>
void StagedMatrix::store_x(Vector<T>& x) const {
  for_each_row(*x_.layout(), [&](int p) {
    return ScatterStaged<T>{size_, parts_[p].row_at.data(), x_[p], x[p]};
  });
}

template void StagedMatrix::load_rhs(const Vector<float>&);
template void StagedMatrix::load_rhs(const Vector<double>&);
template void StagedMatrix::load_x(const Vector<float>&);
template void StagedMatrix::load_x(const Vector<double>&);
template void StagedMatrix::store_x(Vector<float>&) const;
template void StagedMatrix::store_x(Vector<double>&) const;

/// The previous stage's values travel while this stage's interior is relaxed.
void StagedMatrix::relax(int stage, Step step, double omega) {
  const auto relax_between = [&](int from, int to) {
    for (const int p : nodes_->launch_order()) {
      const Index* starts = parts_[p].starts.data() + 2 * stage;
      // A GPU begins a stage where the last one ended, since its cache still has that end of x.
      const bool runs_back = stage % 2 == 1 && nodes_->device(p).kind() != DeviceKind::cpu;
      relax_rows(p, {starts[from], starts[to]}, runs_back, step, omega);
    }
  };
  const std::optional<int> previous = std::exchange(unsent_stage_, stage);
  if (ghosts_.empty() || !previous) return relax_between(0, 2);
  Exchange::Messages messages = ghosts_[*previous].begin(x_);
  relax_between(1, 2);
  keep_ghosts(*previous, std::move(messages));
  relax_between(0, 1);
}

void StagedMatrix::relax_rows(int p, RowRange range, bool runs_back, Step step, double omega) {
  with_view(p, [&]<class Stored>(const StagedView<Stored>& rows) {
    with_block_size(size_, [&]<int Fixed>(BlockSize<Fixed> size) {
      launch_in_turns(nodes_->device(p), range.end - range.begin,
                      RelaxRows<Stored, Fixed>{size, rows, runs_back ? range.end - 1 : range.begin,
                                               runs_back ? -1 : 1, step == Step::back ? 1 : 0,
                                               step == Step::from_zero ? 1 : 2, omega,
                                               step == Step::whole ? 1 - omega : 0,
                                               step == Step::back ? x_[p] : rhs_[p], x_[p]},
                      sweep_lanes(size_));
    });
  });
}

}  // namespace yoke
