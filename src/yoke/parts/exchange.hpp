#pragma once

#include <memory>
#include <vector>

#include "yoke/parts/shipment.hpp"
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
  /// Rows that one of this rank's parts sends to a piece.
  struct Send {
    int part;
    int piece;
    Buffer<Index> rows;
  };
  /// An exchange under way.
  struct Messages {
    std::vector<Buffer<std::uint32_t>> packed;
    Shipment shipment;
  };
  /// For each part, global rows in any order. Repeats, negatives and its own are ignored.
  using Wanted = std::vector<std::vector<GlobalIndex>>;

  /// Collective.
  Exchange(LayoutPtr layout, Wanted wanted);

  [[nodiscard]] const LayoutPtr& layout() const { return layout_; }
  /// Whether any part of any rank has a ghost.
  [[nodiscard]] bool has_ghosts() const { return has_ghosts_; }
  [[nodiscard]] const std::vector<Send>& sends() const { return sends_; }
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
    if (!has_ghosts_) return {};
    const std::size_t width = x.layout()->total() / layout_->total();
    std::vector<Storage> parts;
    for (int p = 0; p < layout_->parts(); ++p) {
      T* ghosts = x.ghosts(p, ghosts_[p].size() * width);
      parts.push_back({x[p], ghosts});
    }
    return begin(parts, width * sizeof(T));
  }
  static void end(Messages messages) { messages.shipment.finish(); }

  template <class T>
  void update(const Vector<T>& x) const {
    if (!x.empty()) end(begin(x));
  }

 private:
  /// Ghosts of one of this rank's parts that a piece owns.
  struct Receive {
    int piece;
    int part;
    Index offset;
    Index count;
  };
  struct Storage {
    const void* own;
    void* ghosts;
  };
  [[nodiscard]] Messages begin(const std::vector<Storage>& parts, std::size_t row_bytes) const;

  LayoutPtr layout_;
  Wanted ghosts_;
  std::vector<Buffer<GlobalIndex>> device_ghosts_;
  bool has_ghosts_ = false;
  // Both are ordered by sender, and then by receiver.
  std::vector<Send> sends_;
  std::vector<Receive> receives_;
};

}  // namespace yoke
