#include "yoke/core/column_pages.hpp"

#include <algorithm>
#include <unordered_map>

#include "yoke/core/error.hpp"

namespace yoke {

PagedColumns page_columns(GlobalIndex entries,
                          const std::function<GlobalIndex(GlobalIndex)>& global) {
  constexpr Index size = ColumnPages::size;
  std::unordered_map<GlobalIndex, Index> place_of;
  for (GlobalIndex k = 0; k < entries; ++k) place_of.try_emplace(global(k) / size);
  if (std::ssize(place_of) > most_unpaged_columns / size) {
    throw ResourceError(
        "one rank's rows reach into too many different ranges of columns; number coupled unknowns "
        "closer together, or use more ranks");
  }
  PagedColumns paged{std::vector<Index>(entries), {}};
  for (const auto& [page, place] : place_of) paged.pages.push_back(page);
  std::ranges::sort(paged.pages);
  for (Index place = 0; const GlobalIndex page : paged.pages) place_of[page] = place++;
  for (GlobalIndex k = 0; k < entries; ++k) {
    const GlobalIndex column = global(k);
    paged.stored[k] = place_of[column / size] * size + static_cast<Index>(column % size);
  }
  return paged;
}

PagedColumns stored_columns(std::span<const GlobalIndex> columns, GlobalIndex total) {
  if (total <= most_unpaged_columns) return {{columns.begin(), columns.end()}, {}};
  return page_columns(std::ssize(columns), [&](GlobalIndex k) { return columns[k]; });
}

}  // namespace yoke
