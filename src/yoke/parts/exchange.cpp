#include "yoke/parts/exchange.hpp"

#include <algorithm>

#include "yoke/parts/vector_kernels.hpp"

namespace yoke {

Exchange::Exchange(LayoutPtr layout, Wanted wanted)
    : layout_(std::move(layout)), ghosts_(std::move(wanted)) {
  ghosts_.resize(layout_->parts());
  std::vector<Letter> requests;
  for (int p = 0; p < layout_->parts(); ++p) {
    auto& ghosts = ghosts_[p];
    std::erase_if(ghosts, [&](GlobalIndex row) { return row < 0 || layout_->owns(p, row); });
    std::sort(ghosts.begin(), ghosts.end());
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    ghosts.shrink_to_fit();
    device_ghosts_.emplace_back(layout_->device(p), ghosts);

    for (std::size_t k = 0; k < ghosts.size();) {
      const int owner = layout_->owner(ghosts[k]);
      const auto offset = static_cast<Index>(k);
      std::vector<Index> rows;
      for (; k < ghosts.size() && ghosts[k] < layout_->start(owner + 1); ++k) {
        rows.push_back(static_cast<Index>(ghosts[k] - layout_->start(owner)));
      }
      receives_.push_back({owner, p, offset, static_cast<Index>(rows.size())});
      requests.push_back({layout_->piece(p), owner});
      requests.back().put(rows);
    }
  }
  has_ghosts_ = layout_->ranks().any(!requests.empty());
  if (!has_ghosts_) return;
  std::stable_sort(receives_.begin(), receives_.end(),
                   [](const Receive& a, const Receive& b) { return a.piece < b.piece; });
  for (Letter& request : layout_->post(std::move(requests))) {
    const int part = layout_->part_of(request.to);
    sends_.push_back(
        {part, request.from, Buffer<Index>(layout_->device(part), request.take<Index>())});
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

Exchange::Messages Exchange::begin(const std::vector<Storage>& parts, std::size_t row_bytes) const {
  const auto words = static_cast<int>(row_bytes / sizeof(std::uint32_t));
  Messages messages;
  std::vector<Parcel> outgoing;
  std::vector<Parcel> incoming;
  for (const Send& send : sends_) {
    Device& device = layout_->device(send.part);
    std::uint32_t* packed = messages.packed.emplace_back(device, send.rows.size() * words).data();
    launch(device, static_cast<Index>(send.rows.size()),
           PackRows{send.rows.data(), words,
                    static_cast<const std::uint32_t*>(parts[send.part].own), packed});
    outgoing.push_back(
        {layout_->rank_of(send.piece), &device, packed, send.rows.size() * row_bytes});
  }
  incoming.reserve(receives_.size());
  for (const Receive& receive : receives_) {
    incoming.push_back({layout_->rank_of(receive.piece), &layout_->device(receive.part),
                        static_cast<char*>(parts[receive.part].ghosts) + receive.offset * row_bytes,
                        receive.count * row_bytes});
  }
  messages.shipment = Shipment(layout_->ranks(), std::move(outgoing), std::move(incoming));
  return messages;
}

}  // namespace yoke
