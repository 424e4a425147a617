#pragma once

#include "yoke/fem/domain/locator.hpp"
#include "yoke/fem/elements/tabulation.hpp"
#include "yoke/fem/space.hpp"

// Reading a field. All of it is collective.
namespace yoke {

/// The fine cells at one place, which every rank knows.
class Neighbourhood {
 public:
  struct CellPoint {
    FineCell cell;
    Position point;  // In its reference shape.
  };
  /// `points` is at the place, and `places` are those of the cell's nodes in `values_of`.
  using Visit =
      std::function<void(const CellPoint&, const CellPoints& points, const Index* places)>;

  Neighbourhood(const Space& space, std::span<const Location> locations, Device& cpu);

  [[nodiscard]] NumberingView numbering() const { return numbering_.on(cpu_); }
  /// At the nodes of one cell after another. None for an empty field.
  [[nodiscard]] std::vector<double> values_of(const Vector<double>& field) const;
  void for_each_cell(const Visit& visit) const;
  /// In each cell. An edge element has no value, and its curl for a gradient.
  [[nodiscard]] std::vector<Sample> samples_of(const Vector<double>& field,
                                               int component = 0) const;

 private:
  const Numbering& numbering_;
  Device& cpu_;
  std::vector<CellPoint> cells_;
  std::vector<Index> nodes_;
};

/// The mean of the cells there.
Sample sample_at(const Space& space, const Vector<double>& field,
                 std::span<const Location> locations, Device& cpu, int component = 0);

/// All of it on the first rank's CPU.
Vector<double> gathered(const Vector<double>& field, Device& cpu);

struct Extremum {
  double value;
  Position place;
};

/// The least and the greatest of the unknowns.
std::array<Extremum, 2> extrema_of(const Space& space, const Vector<double>& field);

}  // namespace yoke
