#pragma once

#include "yoke/fem/locator.hpp"
#include "yoke/fem/space.hpp"
#include "yoke/fem/tabulation.hpp"

// Reading a field. All of it is collective, and where cells meet, it takes the mean of theirs.
namespace yoke {

Sample sample_at(const Space& space, const Vector<double>& field,
                 std::span<const Location> locations, Device& cpu);

struct Extremum {
  double value;
  Position place;
};

/// The least and the greatest of the unknowns.
std::array<Extremum, 2> extrema_of(const Space& space, const Vector<double>& field);

struct Picture {
  Mesh mesh;
  std::vector<double> values;     // At its nodes.
  std::vector<double> gradients;  // Three for each.
  std::vector<Index> solids;      // The coarse one of each cell.
};

/// The first rank gets the refined mesh, of second order if the element is, with the field on it.
Picture picture_of(const Space& space, const Vector<double>& field, Device& cpu);

}  // namespace yoke
