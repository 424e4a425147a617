#pragma once

#include <optional>

#include "yoke/fem/domain.hpp"

namespace yoke {

struct Location {
  Index solid;
  Position point;  // In its reference shape.
  double excess;   // How far outside that it is; zero inside.
};

/// The box around some places.
struct Bounds {
  Position low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Position high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  void take(const Position& place);
};

/// Finds the solids at a place.
class Locator {
 public:
  /// `domain` must outlive it.
  explicit Locator(const Domain& domain);

  /// Those that hold it, or if none does, those that miss it least, and by no more than a
  /// thousandth of their size.
  [[nodiscard]] std::vector<Location> find(const Position& place) const;
  /// The lowest and the highest coordinates of the nodes.
  [[nodiscard]] std::array<Position, 2> extent() const { return {nodes_.low, nodes_.high}; }

 private:
  void search(std::size_t tier, std::size_t box, const Position& place,
              std::vector<Location>& found) const;
  [[nodiscard]] Location invert_map(Index solid, const Position& place) const;

  const Domain& domain_;
  Bounds nodes_;
  // Solids lie along a curve, so the bounds of consecutive ones make a tree.
  std::vector<std::vector<Bounds>> tiers_;
};

/// A place where two bodies that share no node touch or overlap, and a solid of each.
struct Contact {
  Position place;
  std::array<Index, 2> solids;
};
std::optional<Contact> find_contact(const Domain& domain);

/// The least that two solids must share to be of one body.
enum class Joint { corner, facet };

/// For each solid, the first solid of its body.
std::vector<Index> bodies_of(const Domain& domain, Joint joint = Joint::corner);

}  // namespace yoke
