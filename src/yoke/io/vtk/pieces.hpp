#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "yoke/mesh/mesh_fields.hpp"

namespace yoke::io {

/// The files of a .pvtu index, which lie in a folder beside it. Each run gives its own new names,
/// so that one that is killed leaves the old index with all of its pieces.
class Pieces {
 public:
  explicit Pieces(std::filesystem::path index);

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] static bool is_piece(const std::string& name);
  /// Refuses a folder that could not take the pieces, and touches nothing.
  void check_writable() const;

  /// A number that no earlier run had, so that a copy of an old index never shows newer pieces.
  [[nodiscard]] int new_run() const;
  /// Makes the folder if there is none.
  [[nodiscard]] std::filesystem::path place_for(int run, int rank) const;
  /// Writes the index of these ranks' pieces, and removes those of other runs.
  void publish(int run, const std::vector<int>& ranks, const MeshFields& fields) const;

 private:
  std::filesystem::path index_;
  std::filesystem::path folder_;
};

}  // namespace yoke::io
