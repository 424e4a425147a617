#pragma once

#include <memory>
#include <vector>

#include "yoke/parts/vector.hpp"

namespace yoke {

/// How one part numbers rows: its own from zero, then its ghosts in ascending order.
struct LocalNumbering {
  GlobalIndex first;
  Index own;
  Index ghost_count;
  const GlobalIndex* ghosts;

  [[nodiscard]] YOKE_KERNEL GlobalIndex global(Index local) const {
    return local < own ? first + local : ghosts[local - own];
  }
  /// -1 for a row that the part does not see.
  [[nodiscard]] YOKE_KERNEL Index local(GlobalIndex row) const {
    if (row >= first && row < first + own) return static_cast<Index>(row - first);
    const Index k = lower_bound(ghosts, 0, ghost_count, row);
    return k < ghost_count && ghosts[k] == row ? own + k : -1;
  }
};

class Exchange;
using ExchangePtr = std::shared_ptr<const Exchange>;

/// Which rows of other parts each part needs, and the means to fetch their values.
class Exchange {
 public:
  /// Rows that one part sends to another, where they are the ghosts from `offset` on.
  struct Link {
    int from;
    int to;
    Index offset;
    Buffer<Index> rows;
  };
  /// Values between `begin` and `end`, one buffer a link.
  using Messages = std::vector<Buffer<std::uint32_t>>;
  /// For each part, global rows in any order. Repeats, negatives and its own are ignored.
  using Wanted = std::vector<std::vector<GlobalIndex>>;

  Exchange(LayoutPtr layout, Wanted wanted);

  [[nodiscard]] const LayoutPtr& layout() const { return layout_; }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] const std::vector<GlobalIndex>& ghosts(int part) const { return ghosts_[part]; }
  [[nodiscard]] Index seen(int part) const {
    return layout_->rows(part) + static_cast<Index>(ghosts_[part].size());
  }
  [[nodiscard]] LocalNumbering numbering(int part) const;
  /// The same for use on the host.
  [[nodiscard]] LocalNumbering host_numbering(int part) const;
  [[nodiscard]] ExchangePtr widened(int width) const;

  // A vector may hold several adjacent values for each row. Work that needs no ghosts may go
  // between `begin` and `end`.
  template <class T>
  [[nodiscard]] Messages begin(const Vector<T>& x) const {
    static_assert(sizeof(T) % sizeof(std::uint32_t) == 0);
    Messages messages;
    for (const Link& link : links_) {
      messages.push_back(pack(link, x[link.from], width_of(x) * sizeof(T)));
    }
    return messages;
  }
  template <class T>
  void end(const Messages& messages, const Vector<T>& x) const {
    for (std::size_t k = 0; k < links_.size(); ++k) {
      const Link& link = links_[k];
      T* ghosts = x.ghosts(link.to, ghosts_[link.to].size() * width_of(x));
      deliver(link, messages[k], ghosts + link.offset * width_of(x));
    }
  }
  template <class T>
  void update(const Vector<T>& x) const {
    if (!x.empty()) end(begin(x), x);
  }

 private:
  template <class T>
  [[nodiscard]] std::size_t width_of(const Vector<T>& x) const {
    return x.layout()->total() / layout_->total();
  }
  Buffer<std::uint32_t> pack(const Link& link, const void* values, std::size_t row_bytes) const;
  void deliver(const Link& link, const Buffer<std::uint32_t>& message, void* ghosts) const;

  LayoutPtr layout_;
  Wanted ghosts_;
  std::vector<Buffer<GlobalIndex>> device_ghosts_;
  std::vector<Link> links_;
};

}  // namespace yoke
