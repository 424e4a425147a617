#pragma once

#include <optional>
#include <string>
#include <vector>

#include "yoke/staging/caller_array.hpp"
#include "yoke/staging/problem.hpp"

// The checks of coordinates, modes, fields and block sizes, for the program and the library alike.
// They throw InputError.
namespace yoke {

/// What messages call the user's input. The program puts its files and options here.
struct HintNames {
  std::string matrix = "the matrix";
  std::string block_size = "the block size";
  std::string coordinates = "the array of coordinates";
  std::string near_nullspace = "the near null space";
  std::string nullspace = "the null space";
  std::string fields = "the array of fields";
  std::string gradient = "the discrete gradient";
  std::string way_to_give_modes = "as the near null space";
  // The numbers by which the user knows them.
  int first_column = 0;
  GlobalIndex first_row = 0;
};

/// A copy in host memory, real or complex. Refuses a value that is not finite.
HostArray import_hint(const CallerArray& array, std::string_view name);

/// Checks each array by itself. `rows` are the matrix's, if those are known yet.
void check_hint_values(const Hints& hints, std::optional<GlobalIndex> rows,
                       const HintNames& names = {});

/// Collective: refuses a mode that is zero on all ranks. Each must have the same arrays.
void check_modes_are_not_zero(const Hints& hints, Ranks& ranks, const HintNames& names = {});

/// Checks that the hints fit each other, and a matrix of which this rank has `rows`.
void check_hint_sizes(const Hints& hints, Index rows, const HintNames& names = {});

/// The unknowns at a node, as stated or as positions for each node imply; else 0.
int given_block_size(const Hints& hints, Index rows);

/// The different integers among `fields`, ascending. Refuses a fraction, and too many of them.
std::vector<double> different_fields(const std::vector<double>& fields,
                                     const HintNames& names = {});

/// Adds the vector of ones to the null space.
void add_constant_mode(Hints& hints, Index rows);

}  // namespace yoke
