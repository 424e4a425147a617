#include "yoke/fem/space.hpp"

#include <algorithm>

#include "yoke/fem/space_kernels.hpp"
#include "yoke/sparse/structure_kernels.hpp"

namespace yoke {
namespace {

constexpr int lanes_per_cell = 4;

}  // namespace

Space::Space(const Numbering& numbering, LayoutPtr rows)
    : numbering_(numbering), rows_(std::move(rows)) {
  const int components = numbering.domain().components();
  field_rows_ = components > 1 ? rows_->widened(components) : rows_;
  Exchange::Wanted wanted;
  for (int p = 0; p < rows_->parts(); ++p) {
    wanted.push_back(foreign_numbers(*rows_, p, parts_.emplace_back(refine(p)).unknowns));
  }
  exchange_ = std::make_shared<const Exchange>(rows_, std::move(wanted));
  for (int p = 0; p < rows_->parts(); ++p) link_rows(p);
}

Space::Part Space::refine(int part) const {
  Device& device = rows_->device(part);
  const Domain& domain = numbering_.domain();
  const auto first = static_cast<Index>(rows_->first(part));
  const Index end = first + rows_->rows(part);
  const bool has_all = rows_->rows(part) == rows_->total();
  const auto has_own_rows = [&](Index entity) {
    return std::max(first, numbering_.start(entity)) < std::min(end, numbering_.start(entity + 1));
  };
  std::vector<Index> patches;
  std::vector<Index> sizes;
  for (Index k = 0; k < std::ssize(domain.patches()); ++k) {
    const Patch& patch = domain.patches()[k];
    if (!has_all && std::ranges::none_of(domain.entities_of(patch), has_own_rows)) continue;
    patches.push_back(k);
    sizes.push_back(numbering_.cells().size(patch.shape));
  }
  sizes.push_back(0);
  const Buffer<Index> chosen_patches(device, patches);
  Buffer<Index> starts(device, sizes);
  Index cells = counts_to_starts(device, starts);

  const NumberingView view = numbering_.on(device);
  const PatchCells candidates{view.domain.patches, numbering_.cells().on(device),
                              count_of(chosen_patches), chosen_patches.data(), starts.data()};
  Buffer<Index> chosen;
  if (!has_all) {
    chosen = select(device, cells, TouchesRows{candidates, view, first, end});
    cells = count_of(chosen);
  }
  Part made;
  made.cells = Buffer<FineCell>(device, cells);
  made.unknown_starts = Buffer<Index>(device, cells + 1);
  const ListCells list{candidates,      chosen.data(),     view,
                       domain.solids(), made.cells.data(), made.unknown_starts.data()};
  made.solids = static_cast<Index>(reduce_to_host(device, cells, list)[0]);
  made.unknowns = Buffer<Index>(device, counts_to_starts(device, made.unknown_starts));
  launch(device, cells,
         NumberUnknowns{view, made.cells.data(), made.unknown_starts.data(), made.unknowns.data()},
         lanes_per_cell);
  if (numbering_.kind() == ElementKind::edge) {
    made.flips = Buffer<std::uint16_t>(device, cells);
    launch(device, cells, FindFlips{view, made.cells.data(), made.flips.data()});
  }
  return made;
}

void Space::link_rows(int part) {
  Device& device = rows_->device(part);
  Part& own = parts_[part];
  const Buffer<Index> work(device, own.unknowns.size());
  launch(device, incidences(part),
         LocaliseUnknowns{exchange_->numbering(part), own.unknowns.data(), work.data()});
  Groups groups = group_by_key(device, work.data(), incidences(part), rows_->rows(part) + 1);
  launch(device, count_of(own.cells), RowOfEntries{own.unknown_starts.data(), work.data()},
         lanes_per_cell);
  launch(device, incidences(part), LookUp{work.data(), groups.order.data()});
  own.incidence_starts = std::move(groups.starts);
  own.incident_cells = std::move(groups.order);
}

LayoutPtr Space::cells_as_rows(bool solids) const {
  std::vector<Index> counts;
  counts.reserve(parts_.size());
  for (const Part& part : parts_)
    counts.push_back(solids ? part.solids : count_of(part.cells) - part.solids);
  return rows_->with_rows(counts);
}

SpaceView Space::operator[](int part) const {
  const Part& own = parts_[part];
  return {numbering_.on(rows_->device(part)),
          rows_->rows(part),
          own.solids,
          count_of(own.cells),
          own.cells.data(),
          own.unknown_starts.data(),
          own.unknowns.data(),
          own.incidence_starts.data(),
          own.incident_cells.data(),
          own.flips.data()};
}

Position Space::position(int part, Index row) const {
  const Totals<3> place = reduce_to_host(rows_->device(part), 1, PlaceOfRow{(*this)[part], row});
  return {place[0], place[1], place[2]};
}

std::vector<Vector<double>> Space::coordinates() const {
  std::vector<Vector<double>> axes(numbering_.domain().dimension());
  for (Vector<double>& axis : axes) axis = Vector<double>(rows_);
  for_each_row(*rows_, [&](int p) {
    LocateRows kernel{(*this)[p], {}};
    for (std::size_t d = 0; d < axes.size(); ++d) kernel.axes[d] = axes[d][p];
    return kernel;
  });
  return axes;
}

Space whole_space(const Numbering& numbering, Device& device) {
  return {numbering,
          std::make_shared<Layout>(std::vector{&device}, std::vector{numbering.unknowns()})};
}

std::vector<GlobalIndex> foreign_numbers(const Layout& layout, int part,
                                         const Buffer<Index>& numbers) {
  if (layout.rows(part) == layout.total()) return {};
  Device& device = layout.device(part);
  const auto first = static_cast<Index>(layout.first(part));
  const Buffer<Index> places = select(device, count_of(numbers),
                                      IsForeign{numbers.data(), first, first + layout.rows(part)});
  launch(device, count_of(places), LookUp{numbers.data(), places.data()});
  const std::vector<Index> foreign = places.to_host();
  return {foreign.begin(), foreign.end()};
}

}  // namespace yoke
