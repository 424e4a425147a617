#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "yoke/expr/grid_symbols.hpp"
#include "yoke/stencil/runtime/problem.hpp"

// A stencil problem as the user gave it, and what its formulas say about it.
namespace yoke::stencil {

struct Given {
  Formula formula;
  std::string where;  // Starts a message about it.
};

struct GivenFace {
  int axis;
  int end;
  Given given;
};

struct Model {
  Domain domain;
  Given stencil;
  int centre_column = 1;  // Where the stencil's text has u, for a message.
  Given source;
  std::vector<GivenFace> faces;  // In the user's order.
  std::optional<Given> initial;
  std::optional<Given> exact;
  std::vector<std::shared_ptr<const Values>> files;  // Field 1 is the first.
};

/// The operator's derivative by one neighbour.
struct Slope {
  Counts offset;
  Formula formula;
};

struct Analysis {
  Formula source;             // Less the terms of a linear operator that lack u.
  std::vector<Slope> slopes;  // The centre first.
  std::vector<int> fields;    // The files that the kernels need, in the order of their planes.
  Counts ghosts = {};
  Colouring colouring;
  bool is_linear = true;
  bool is_uniform = true;           // All points have the same coefficients.
  bool is_symmetric_inside = true;  // Away from the boundary.
  bool is_symmetric = true;
  bool is_singular = false;
  bool has_spacings = false;
  bool fits_single = true;  // The range of its coefficients.
  /// The most that a coefficient differs between two points, as far as samples show.
  double contrast = 1;
};

inline constexpr const char* spacings_advice =
    "problem.operator has no hx, hy or hz, so coarse levels cannot stand for it";

/// Throws InputError for a stencil with no centre, or one that is too wide for its grid.
Analysis analyse(const Model& model);

/// Each distinct one, in the order of first use.
std::vector<Variable> variables_in(const Formula& formula);
bool uses_unknown(const Formula& formula);
/// Whether it depends on nothing but the spacings.
bool is_level_constant(const Formula& formula);

/// The unknown at an offset.
using Neighbours = std::function<double(const Counts&)>;

/// A formula at a corner of the finest grid, but with the spacings `h`. With no `u`, the unknown
/// has made-up values between a quarter and a half.
double value_at(const Formula& formula, const Model& model, const Corner& corner, const Place& h,
                const Neighbours& u = {});

/// How strongly the stencil couples points along each axis, with the spacings of a level.
Place strengths(const Model& model, const Analysis& analysis, const Counts& cells);

/// These refer to the model.
Function function_of(const Given& given, const Model& model);
Problem problem_of(const Model& model, const Analysis& analysis);

}  // namespace yoke::stencil
