#include "yoke/parts/exchange.hpp"

#include <algorithm>

#include "yoke/parts/vector_kernels.hpp"

namespace yoke {

Exchange::Exchange(LayoutPtr layout, Wanted wanted)
    : layout_(std::move(layout)), ghosts_(std::move(wanted)) {
  ghosts_.resize(layout_->parts());
  for (int p = 0; p < layout_->parts(); ++p) {
    auto& ghosts = ghosts_[p];
    std::erase_if(ghosts, [&](GlobalIndex row) { return row < 0 || layout_->owns(p, row); });
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    device_ghosts_.emplace_back(layout_->device(p), ghosts);

    for (std::size_t k = 0; k < ghosts.size();) {
      const int from = layout_->owner(ghosts[k]);
      const auto offset = static_cast<Index>(k);
      std::vector<Index> rows;
      for (; k < ghosts.size() && layout_->owns(from, ghosts[k]); ++k) {
        rows.push_back(static_cast<Index>(ghosts[k] - layout_->first(from)));
      }
      links_.push_back({from, p, offset, Buffer<Index>(layout_->device(from), rows)});
    }
  }
}

LocalNumbering Exchange::host_numbering(int part) const {
  return {layout_->first(part), layout_->rows(part), static_cast<Index>(ghosts_[part].size()),
          ghosts_[part].data()};
}

LocalNumbering Exchange::numbering(int part) const {
  LocalNumbering numbering = host_numbering(part);
  numbering.ghosts = device_ghosts_[part].data();
  return numbering;
}

ExchangePtr Exchange::widened(int width) const {
  Wanted wanted(layout_->parts());
  for (int p = 0; p < layout_->parts(); ++p) {
    for (const GlobalIndex ghost : ghosts_[p]) {
      for (int k = 0; k < width; ++k) wanted[p].push_back(ghost * width + k);
    }
  }
  return std::make_shared<Exchange>(layout_->widened(width), std::move(wanted));
}

Buffer<std::uint32_t> Exchange::pack(const Link& link, const void* values,
                                     std::size_t row_bytes) const {
  Device& device = layout_->device(link.from);
  Buffer<std::uint32_t> message(device, link.rows.size() * row_bytes / sizeof(std::uint32_t));
  launch(device, static_cast<Index>(link.rows.size()),
         PackRows{link.rows.data(), static_cast<int>(row_bytes / sizeof(std::uint32_t)),
                  static_cast<const std::uint32_t*>(values), message.data()});
  return message;
}

void Exchange::deliver(const Link& link, const Buffer<std::uint32_t>& message, void* ghosts) const {
  layout_->device(link.to).copy_from(layout_->device(link.from), ghosts, message.data(),
                                     message.size() * sizeof(std::uint32_t));
}

}  // namespace yoke
