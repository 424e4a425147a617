#include "yoke/parts/route.hpp"

#include <algorithm>
#include <limits>

#include "yoke/core/error.hpp"
#include "yoke/parts/exchange_kernels.hpp"

namespace yoke {
namespace {

using Run = Route::Run;

void order_by_piece(std::vector<Run>& runs) {
  std::ranges::sort(runs, {}, [](const Run& run) { return std::pair(run.piece, run.part); });
}

std::vector<Run> joined(const std::vector<std::vector<Run>>& of_parts) {
  std::vector<Run> runs;
  for (const std::vector<Run>& own : of_parts) runs.insert(runs.end(), own.begin(), own.end());
  return runs;
}

/// The rows that each part has in common with each piece of another layout.
std::vector<Run> shared_rows(const Layout& own, const Layout& other) {
  std::vector<Run> shared;
  for (int p = 0; p < own.parts(); ++p) {
    for (GlobalIndex row = own.first(p); row < own.first(p + 1);) {
      const int piece = other.owner(row);
      const GlobalIndex end = std::min(own.first(p + 1), other.start(piece + 1));
      shared.push_back(
          {p, piece, static_cast<Index>(row - own.first(p)), static_cast<Index>(end - row)});
      row = end;
    }
  }
  return shared;
}

}  // namespace

Route::Route(LayoutPtr from, LayoutPtr to)
    : from_(std::move(from)),
      to_(std::move(to)),
      outgoing_(shared_rows(*from_, *to_)),
      incoming_(shared_rows(*to_, *from_)) {}

Route::Route(LayoutPtr from, LayoutPtr to, std::vector<Run> outgoing)
    : from_(std::move(from)), to_(std::move(to)), outgoing_(std::move(outgoing)) {
  std::vector<Letter> notices;
  for (const Run& run : outgoing_) {
    notices.push_back({from_->piece(run.part), run.piece});
    notices.back().put(std::vector{run.count});
  }
  std::vector<Index> arrived(to_->parts());
  for (Letter& notice : to_->post(std::move(notices))) {
    const int part = to_->part_of(notice.to);
    const Index count = notice.take<Index>()[0];
    if (count > std::numeric_limits<Index>::max() - arrived[part])
      throw ResourceError("a part would exceed 2^31 entries: raise placement.parts");
    incoming_.push_back({part, notice.from, arrived[part], count});
    arrived[part] += count;
  }
  order_by_piece(incoming_);
}

Route Route::reversed() const {
  Route back = *this;
  std::swap(back.from_, back.to_);
  std::swap(back.outgoing_, back.incoming_);
  std::ranges::stable_sort(back.outgoing_, {}, &Run::part);
  order_by_piece(back.incoming_);
  return back;
}

Route Route::widened(int width) const {
  Route wide = *this;
  for (std::vector<Run>* runs : {&wide.outgoing_, &wide.incoming_}) {
    for (Run& run : *runs) run.offset *= width, run.count *= width;
  }
  return wide;
}

Route Route::of_entries(const std::vector<const Index*>& starts) const {
  const auto runs_of = [&](int p) {
    std::vector<Run> runs;
    std::vector<Index> bounds{0};
    for (const Run& run : outgoing_) {
      if (run.part == p) runs.push_back(run), bounds.push_back(run.offset + run.count);
    }
    if (runs.empty()) return runs;
    const Buffer<Index> places(from_->device(p), bounds);
    launch(from_->device(p), static_cast<Index>(bounds.size()), LookUp{starts[p], places.data()});
    bounds = places.to_host();
    for (std::size_t k = 0; k < runs.size(); ++k) {
      runs[k].offset = bounds[k] - bounds[0];
      runs[k].count = bounds[k + 1] - bounds[k];
    }
    std::erase_if(runs, [](const Run& run) { return run.count == 0; });
    return runs;
  };
  return {from_, to_, joined(one_for_each_part(*from_, runs_of))};
}

Index Route::items_of(int part, const std::vector<Run>& runs) {
  Index count = 0;
  for (const Run& run : runs) count += run.part == part ? run.count : 0;
  return count;
}

std::vector<Run> runs_to_owners(const Layout& holders, const std::vector<Buffer<GlobalIndex>>& rows,
                                const Layout& owners) {
  return joined(one_for_each_part(holders, [&](int p) {
    std::vector<Run> runs;
    if (rows[p].size() == 0) return runs;
    const Buffer<GlobalIndex> places(holders.device(p), owners.starts());
    launch(holders.device(p), owners.pieces() + 1,
           CountRowsBelow{rows[p].data(), static_cast<Index>(rows[p].size()), places.data()});
    const std::vector<GlobalIndex> bounds = places.to_host();
    for (int piece = 0; piece < owners.pieces(); ++piece) {
      const auto count = static_cast<Index>(bounds[piece + 1] - bounds[piece]);
      if (count > 0) runs.push_back({p, piece, static_cast<Index>(bounds[piece]), count});
    }
    return runs;
  }));
}

}  // namespace yoke
