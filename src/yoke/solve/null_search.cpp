#include "yoke/solve/null_search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/core/error.hpp"
#include "yoke/solve/auto_solver.hpp"
#include "yoke/solve/residual.hpp"
#include "yoke/sparse/algebra/transpose.hpp"

namespace yoke {
namespace {

// Of |A||v|, what A v may be for a null vector v, and what is worth aiming at.
constexpr double null_share = 1e-15;
constexpr double polished_share = 2e-16;
// A random vector with entries near one has at least this much of a null vector, but for bad luck.
constexpr double least_null_part = 1e-4;
constexpr int most_passes = 6;
constexpr int search_stall_window = 60;
constexpr int most_search_iterations = 1000;
// The user's vectors and matrix may have been printed with six digits.
constexpr double worst_given_row = 1e-5;
constexpr double worst_given_energy = 1e-7;

/// Sets d so that A d is r, up to this reduction. r has a norm of one, and may be overwritten.
using Correct = std::function<void(Vector<double>& r, Vector<double>& d, double reduction)>;

/// Each null vector is stored whole, and costs a projection in each iteration.
std::size_t most_vectors(const Layout& rows) {
  return std::clamp<GlobalIndex>(200000 / rows.total(), 18, 60);
}

/// Sets r = -A v, and measures it against |A||v|. The entries of v are near one in size.
ResidualSize measure_product(const SystemProfile& profile, const Vector<double>& v,
                             Vector<double>& r) {
  Vector<double> zero(v.layout());
  fill(zero, 0);
  return measure_residual(profile, zero, v, r, {std::max(profile.matrix.largest_row, 1e-300), 1});
}

/// Takes out of v all that A sees, by solving for it. Returns whether a new null vector is left.
bool reduce_to_null(const SystemProfile& profile, const NullSpace& known, const Correct& correct,
                    Vector<double>& v) {
  Vector<double> r(v.layout());
  Vector<double> d(v.layout());
  // No solve changes the padding of nodes.
  if (!profile.problem.is_unknown.empty()) apply_diagonal(profile.problem.is_unknown, 1, v, v);
  double last_product = HUGE_VAL;
  for (int pass = 0;; ++pass) {
    known.remove_from(v);
    known.remove_from(v);
    const double size = norm(v);
    if (!(size > least_null_part && std::isfinite(size))) return false;
    const ResidualSize product = measure_product(profile, v, r);
    const double left = product.scaled.residual;
    if (left <= polished_share * product.terms) return true;
    if (pass == most_passes || !(left < 0.1 * last_product))
      return left <= null_share * product.terms;
    last_product = left;
    profile.keep_reachable(r);
    const double unit = norm(r);
    if (unit == 0) return left <= null_share * product.terms;
    combine(r, {1 / unit * r});
    correct(r, d, std::clamp(0.5 * polished_share * product.terms / left, 1e-10, 0.1));
    combine(v, {v, unit * d});
  }
}

Vector<double> noise(const LayoutPtr& rows, std::size_t seed) {
  Vector<double> v(rows);
  const GlobalIndex offset = static_cast<GlobalIndex>(seed + 1) * rows->total();
  for_each_row(*rows, [&](int p) { return FillWithNoise<double>{v[p], offset + rows->first(p)}; });
  return v;
}

/// With the root of the mean square of its entries at one.
Vector<double> spread_out(const Vector<double>& vector) {
  Vector<double> v(vector.layout());
  const double size = norm(vector);
  const double root = std::sqrt(static_cast<double>(vector.layout()->total()));
  combine(v, {(size > 0 ? root / size : 0) * vector});
  return v;
}

/// A function has no transpose, but a left null vector is orthogonal to its products.
void take_right_vectors_that_serve(SystemProfile& profile) {
  const LayoutPtr& rows = profile.problem.matrix.scalar_rows();
  Vector<double> product(rows);
  profile.problem.function->apply(noise(rows, 0), product);
  const double typical = norm(product) / std::sqrt(static_cast<double>(rows->total()));
  for (const Vector<double>& unit : profile.null_space.basis()) {
    if (std::fabs(dot_to_host(unit, product)) <= worst_given_row * typical) {
      profile.left_null_space->add(unit);
    }
  }
}

}  // namespace

bool search_null_space(SystemProfile& profile, Krylov<double>& method) {
  const LayoutPtr& rows = profile.problem.matrix.scalar_rows();
  const auto correct = [&](Vector<double>& r, Vector<double>& d, double reduction) {
    method.solve(r, d,
                 {.reduction = reduction,
                  .max_iterations = most_search_iterations,
                  .stall_window = search_stall_window},
                 {});
  };
  NullSpace& space = profile.null_space;
  bool has_found = false;
  for (std::size_t k = space.basis().size(); k < most_vectors(*rows); ++k) {
    Vector<double> v = noise(rows, k);
    if (!reduce_to_null(profile, space, correct, v)) break;
    space.add(v);
    has_found = true;
  }
  if (has_found) profile.forget_left_null_space();
  return has_found;
}

void search_left_null_space(SystemProfile& profile, bool allows_direct) {
  profile.left_null_space.emplace(profile.matrix);
  if (profile.problem.function) return take_right_vectors_that_serve(profile);

  const LayoutPtr& rows = profile.problem.matrix.scalar_rows();
  // Some of many vectors would be of no use.
  if (profile.problem.nullspace.empty() && profile.null_space.basis().size() >= most_vectors(*rows))
    return;
  DeviceProblem transposed;
  transposed.matrix = transpose(profile.scalars());
  transposed.block_size = profile.problem.block_size;
  transposed.placer = profile.problem.placer;
  transposed.seeks_null_space = false;
  SolverSettings settings;
  settings.allow_direct = allows_direct;
  settings.error_tolerance = 1;
  settings.max_iterations = most_search_iterations;
  const OnProgress silent;
  AutoSolver solver(transposed, settings, silent);
  const auto correct = [&](Vector<double>& r, Vector<double>& d, double reduction) {
    settings.rtol = reduction;
    solver.set_limits(settings);
    Columns rhs;
    combine(rhs.emplace_back(rows), {r});
    Report report;
    d = std::move(solver.solve({rhs, {}}, report)[0]);
  };

  NullSpace& left = *profile.left_null_space;
  const NullSpace& right = profile.null_space;
  const auto is_found = [&](Vector<double>& v) {
    return reduce_to_null(solver.profile(), left, correct, v);
  };
  // Those of the last values may still serve, and so may the right null vectors, as they do where
  // the equations conserve something.
  Columns starts = profile.take_old_left_vectors();
  if (right.body_count() > 0 && !profile.matrix.bodies.are_split) {
    Vector<double> shape = indicator_of(profile.matrix.bodies, rows);
    if (is_found(shape)) left.set_bodies(profile.matrix.bodies, rows, std::move(shape));
  }
  for (const Vector<double>& unit : right.basis()) starts.push_back(spread_out(unit));
  const auto is_complete = [&] {
    return left.size() >= right.size() || left.basis().size() >= most_vectors(*rows);
  };
  for (std::size_t k = 0; !is_complete(); ++k) {
    Vector<double> v = k < starts.size() ? spread_out(starts[k]) : noise(rows, k);
    if (is_found(v)) {
      left.add(v);
    } else if (k >= starts.size()) {
      break;
    }
  }
}

bool is_null_vector(const SystemProfile& profile, const Vector<double>& vector) {
  Vector<double> r(vector.layout());
  const ResidualSize product = measure_product(profile, spread_out(vector), r);
  return product.scaled.residual <= null_share * product.terms;
}

void check_given_null_space(const SystemProfile& profile) {
  const Columns& given = profile.problem.nullspace;
  for (std::size_t k = 0; k < given.size(); ++k) {
    const Vector<double> v = spread_out(given[k]);
    Vector<double> r(v.layout());
    Vector<double> scaled(v.layout());
    const ResidualSize product = measure_product(profile, v, r);
    apply_diagonal(profile.matrix.row_scales, 1, r, scaled);
    const double worst_row = largest_size(scaled) / largest_size(v);
    // A weak reaction hardly shows in any one row, but it has the same sign in all.
    const double energy = profile.matrix.symmetric
                              ? std::fabs(dot_to_host(v, scaled)) / (norm(v) * product.terms)
                              : 0;
    if (!(worst_row > worst_given_row) && !(energy > worst_given_energy)) continue;
    throw InputError(fmt::format(
        "the matrix does not annul {} nullspace: a row of their product has {:.1e} of the size of "
        "its terms. A fixed value, a pinned row or a reaction leaves no null space, so leave it "
        "out; modes that multigrid should only keep belong in the near nullspace",
        given.size() > 1 ? "every vector of the" : "the", worst_row));
  }
}

}  // namespace yoke
