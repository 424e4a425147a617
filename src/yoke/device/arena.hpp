#pragma once

#include <cstddef>
#include <map>

namespace yoke {

/// Hands out large blocks of host memory, and reuses those given back. Set-up makes and drops
/// many, and fresh pages from the system would cost a tenth of its time.
class Arena {
 public:
  static constexpr std::size_t granule = std::size_t{1} << 21;  // A huge page.

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// Null if the system has no more.
  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes);

 private:
  using Ranges = std::map<char*, std::size_t>;
  /// The unused range that needs the fewest new pages for a block, and of those the smallest.
  Ranges::iterator best_fit(std::size_t bytes);
  Ranges::iterator grow(std::size_t bytes);
  /// How much of a block has never been handed out.
  [[nodiscard]] std::size_t fresh_bytes(char* start, std::size_t bytes) const;
  /// Whether the system has room for those pages of a block that are new.
  bool reach(char* start, std::size_t bytes);

  Ranges chunks_;
  Ranges unused_;
  Ranges reached_;  // How far into each chunk blocks have ever been handed out.
};

}  // namespace yoke
