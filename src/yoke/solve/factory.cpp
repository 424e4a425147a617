#include "yoke/solve/factory.hpp"

#include <fmt/format.h>

#include "yoke/methods/direct/direct.hpp"
#include "yoke/methods/multigrid/balancing.hpp"
#include "yoke/methods/multigrid/surrogate.hpp"
#include "yoke/methods/relax/ilu.hpp"
#include "yoke/methods/relax/point_implicit.hpp"
#include "yoke/methods/relax/polynomial.hpp"
#include "yoke/methods/relax/sor.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/blocks.hpp"
#include "yoke/sparse/formats/runs.hpp"

namespace yoke {
namespace {

constexpr int default_restart = 30;
constexpr int longest_restart = 10000;

/// Where a solver stands decides its defaults.
struct Place {
  bool on_given_matrix = true;  // Else on a level of a hierarchy.
  bool smooths = false;
  bool outermost = false;
  Precision precision = Precision::automatic;
  Format format = Format::automatic;
  bool must_be_definite = false;

  /// The place of what a solver here, with these settings, holds.
  [[nodiscard]] Place inside(const SolverSettings& settings) const {
    return {on_given_matrix, false, false,
            settings.precision != Precision::automatic ? settings.precision : precision,
            settings.format != Format::automatic ? settings.format : format};
  }
};

Limits nested_limits(const SolverSettings& settings) {
  if (settings.iterations || !settings.has_tolerance()) {
    return {.max_iterations = settings.iterations.value_or(1)};
  }
  return {.absolute = settings.atol.value_or(0),
          .reduction = std::max(settings.rtol.value_or(0), settings.reduction.value_or(0)),
          .min_iterations = settings.min_iterations.value_or(1),
          .max_iterations = settings.max_iterations.value_or(1000)};
}

bool counts_own_sweeps(const SolverSettings& settings, Place place) {
  return settings.method == Method::point_implicit && settings.iterations && !place.outermost;
}

Sweep sweep_of(const SolverSettings& settings, Place place) {
  return settings.sweep.value_or(place.outermost ? Sweep::forward : Sweep::symmetric);
}

template <class T>
bool stores_single(const SolverSettings& settings, Place place) {
  return std::is_same_v<T, float> ||
         place.inside(settings).precision == Precision::single_precision;
}

/// Jacobi's method for a function, whose diagonal is not known: it divides each row by its size.
class RowScaling final : public Solver<double> {
 public:
  RowScaling(MatrixOperatorPtr<double> function, const MatrixProfile& analysis)
      : Solver(std::move(function)), analysis_(analysis) {}
  void apply(const Vector<double>& b, Vector<double>& x) override {
    apply_diagonal(analysis_.row_scales, 1, b, x);
  }
  [[nodiscard]] bool refresh() override { return true; }

 private:
  const MatrixProfile& analysis_;
};

class Factory {
 public:
  Factory(const SystemProfile& profile, BuiltSolver& built) : profile_(profile), built_(built) {}

  /// A Krylov method with its preconditioner, or any other method repeated.
  template <class T>
  std::unique_ptr<Krylov<T>> iteration(const SolverSettings& settings, const System<T>& system,
                                       Place place) {
    SolverPtr<T> inner;
    if (!is_krylov(settings.method)) {
      inner = in_precision(settings, system, place,
                           [&](const auto& in) { return step(settings, in, place); });
    } else if (settings.preconditioner) {
      Place inside = place.inside(settings);
      inside.must_be_definite = needs_surrogate(settings, place);
      inner = nested(*settings.preconditioner, system, inside);
    } else {
      inner = std::make_unique<Identity<T>>(system.product);
    }
    MatrixOperatorPtr<T> product = system.product;
    Vector<T> row_signs;
    if constexpr (std::is_same_v<T, double>) {
      if (needs_surrogate(settings, place) && profile_.matrix.complex_symmetric) {
        row_signs = conjugating_signs(system.rows());
      }
      if (place.outermost)
        inner = keep_out_of(profile_.null_space, system.symmetric, std::move(inner));
      if (place.outermost && profile_.problem.function) product = profile_.problem.function;
    }
    return make_krylov<T>(settings.method,
                          {std::move(product), std::move(inner), nested_limits(settings),
                           std::min(settings.restart.value_or(default_restart), longest_restart),
                           std::move(row_signs)});
  }

 private:
  [[nodiscard]] bool needs_surrogate(const SolverSettings& settings, Place place) const {
    return place.outermost && settings.method == Method::minres && settings.preconditioner &&
           settings.preconditioner->method == Method::amg &&
           (profile_.matrix.symmetric || profile_.matrix.complex_symmetric);
  }

  template <class T>
  SolverPtr<T> nested(const SolverSettings& settings, System<T> system, Place place) {
    if (settings.method == Method::automatic) {
      SolverSettings chosen = settings;
      chosen.method = default_preconditioner(profile_.matrix).method;
      return nested(chosen, system, place);
    }
    if (settings.format != Format::automatic && !is_multigrid(settings.method) &&
        profile_.problem.has_matrix) {
      system.product = make_operator(system.matrix, settings.format);
    }
    const bool iterates =
        is_krylov(settings.method) ||
        (nested_limits(settings).max_iterations > 1 && !counts_own_sweeps(settings, place));
    return in_precision(settings, system, place, [&]<class U>(const System<U>& in) -> SolverPtr<U> {
      if (iterates) return iteration(settings, in, place);
      return step(settings, in, place);
    });
  }

  /// `make(system)`, on a copy in single precision if the settings ask for that.
  template <class T, class Make>
  SolverPtr<T> in_precision(const SolverSettings& settings, const System<T>& system, Place place,
                            const Make& make) {
    if constexpr (std::is_same_v<T, double>) {
      const Place inside = place.inside(settings);
      const Method method = settings.method;
      if (inside.precision == Precision::single_precision && !is_multigrid(method) &&
          !works_on_blocks(method) && method != Method::direct && method != Method::none &&
          profile_.problem.has_matrix) {
        Vector<double> left(system.rows());
        fill(left, place.on_given_matrix ? 1 / profile_.matrix.largest_row : 1);
        System<float> single{scale<float>(left, system.matrix, {}), nullptr, system.symmetric};
        single.product = make_operator(single.matrix, inside.format);
        return std::make_unique<Rescaled<double, float>>(system.product, std::move(left),
                                                         make(single), Vector<double>());
      }
    }
    return make(system);
  }

  /// One application of a method that is not a Krylov method.
  template <class T>
  SolverPtr<T> step(const SolverSettings& settings, const System<T>& system, Place place) {
    if constexpr (std::is_same_v<T, double>) {
      if (!profile_.problem.has_matrix && settings.method == Method::jacobi && !place.outermost) {
        return std::make_unique<RowScaling>(system.product, profile_.matrix);
      }
    }
    if (!profile_.problem.has_matrix && settings.method != Method::none) {
      throw InputError(fmt::format("{} needs a matrix, but only an operator was given",
                                   name_of(settings.method)));
    }
    switch (settings.method) {
      case Method::jacobi: {
        // Undamped, it would leave the roughest errors as they are.
        const double centre = 1 / settings.omega.value_or(place.smooths ? 2.0 / 3 : 1);
        return std::make_unique<Polynomial<T>>(system.product, Chebyshev{1, centre, centre},
                                               inverse_diagonal(system.matrix));
      }
      case Method::chebyshev: {
        const int degree = settings.degree.value_or(2);
        const Chebyshev shape{degree, 1 / (4.0 + 1.0 * degree * degree), 1};
        return std::make_unique<Polynomial<T>>(system.product, shape,
                                               inverse_row_sums(system.matrix));
      }
      case Method::sor:
        return std::make_unique<Sor<T>>(system, settings.omega.value_or(1),
                                        sweep_of(settings, place), place.inside(settings).format);
      case Method::point_implicit:
        return point_implicit(settings, system, place);
      case Method::ilu:
        return make_ilu(
            system,
            {relaxed_block_size(settings, *system.rows(), place), settings.fill.value_or(0),
             settings.ordering.value_or(Ordering::colour), stores_single<T>(settings, place)});
      case Method::amg:
      case Method::gmg:
      case Method::auxiliary_space:
        return multigrid(settings, system, place);
      case Method::direct: {
        auto direct =
            std::make_unique<Direct<T>>(system, !profile_.matrix.may_have_lost_couplings());
        if (place.on_given_matrix) built_.regularity = direct->regularity();
        return direct;
      }
      default:
        return std::make_unique<Identity<T>>(system.product);
    }
  }

  template <class T>
  SolverPtr<T> point_implicit(const SolverSettings& settings, const System<T>& system,
                              Place place) {
    const int size = relaxed_block_size(settings, *system.rows(), place);
    try {
      return make_point_implicit(
          system, {size, settings.omega.value_or(1), sweep_of(settings, place),
                   counts_own_sweeps(settings, place) ? *settings.iterations : 1,
                   stores_single<T>(settings, place),
                   place.on_given_matrix ? profile_.problem.given_rows() : std::nullopt});
    } catch (const SingularBlock& block) {
      if (!place.on_given_matrix) throw;
      const GlobalIndex row = profile_.problem.given_row(block.first_row);
      throw MethodError(fmt::format(
          "the {0}x{0} diagonal block of node {1} (rows {2} to {3}, counting from 0) is singular; "
          "check that node's equations, and the block size",
          size, row / size, row, row + size - 1));
    }
  }

  [[nodiscard]] int relaxed_block_size(const SolverSettings& settings, const Layout& rows,
                                       Place place) const {
    const int wanted = settings.block_size ? *settings.block_size : profile_.relaxed_block_size();
    if (place.on_given_matrix) check_block_size(wanted);
    // A coarse level may have nodes of another size.
    return rows.divides_into(wanted) ? wanted : 1;
  }

  template <class T>
  SolverPtr<T> multigrid(const SolverSettings& settings, System<T> system, Place place) {
    const Place inside = place.inside(settings);
    AmgOptions options;
    options.storage = storage_for(inside.precision, profile_);
    options.format = inside.format;
    options.cycle = {settings.cycle.value_or(Cycle::v), settings.pre.value_or(1),
                     settings.post.value_or(1)};
    options.smoother = level_factory(settings.smoother, true, inside.format);
    options.coarse = level_factory(settings.coarse, false, inside.format);
    options.placer = profile_.problem.placer;
    if (settings.method == Method::gmg) {
      if (!profile_.problem.geometry || !place.on_given_matrix) {
        throw InputError("gmg needs a mesh, so it serves only a case's own system; try amg");
      }
      options.geometry = &*profile_.problem.geometry;
      options.cycle.times_operations = true;
    }
    if (settings.method == Method::auxiliary_space) {
      if constexpr (std::is_same_v<T, double>) {
        if (profile_.problem.edges && place.on_given_matrix) {
          options.refreshes = profile_.problem.may_be_updated;
          system.symmetric = profile_.matrix.may_be_definite();
          return make_auxiliary_space(system, *profile_.problem.edges, options);
        }
      }
      throw InputError(
          "auxiliary-space serves only a whole system of edge elements, in double precision: that "
          "of a magnetostatic case, or one with --discrete-gradient and --coords");
    }
    if (!place.on_given_matrix) return make_amg(system, options);

    system.symmetric = profile_.matrix.may_be_definite();
    options.sign = profile_.matrix.positive_diagonals > 0 ? 1 : -1;
    options.modes = profile_.modes();
    options.refreshes = profile_.problem.may_be_updated;
    options.block_size =
        usable_block_size(settings.block_size.value_or(profile_.problem.block_size));
    if (options.geometry != nullptr) options.block_size = profile_.problem.block_size;
    if constexpr (std::is_same_v<T, double>) {
      if (place.must_be_definite) return amg_on_surrogate(system, options);
      if (SolverPtr<double> balanced = amg_in_even_units(system, options)) return balanced;
      if (options.block_size == profile_.problem.matrix.block_rows())
        system.matrix = profile_.problem.matrix;
    }
    return make_amg(system, options, built_.levels);
  }

  SolverPtr<double> amg_on_surrogate(const System<double>& system, AmgOptions options) {
    const MatrixProfile& matrix = profile_.matrix;
    const double sign = matrix.positive_diagonals >= matrix.negative_diagonals ? 1 : -1;
    const Matrix<double> surrogate = matrix.complex_symmetric ? complex_surrogate(system.matrix)
                                     : matrix.may_be_definite()
                                         ? wave_surrogate(system.matrix)
                                         : saddle_surrogate(system.matrix, sign);
    // Real and imaginary parts are no longer coupled.
    if (matrix.complex_symmetric && options.block_size == 2 && options.modes == nullptr)
      options.block_size = 1;
    options.sign = 1;
    options.refreshes = false;
    return make_amg<double>({surrogate, system.product, true}, options, built_.levels);
  }

  /// Null if constants are as good a mode as any that the sizes of the entries suggest.
  SolverPtr<double> amg_in_even_units(const System<double>& system, AmgOptions options) {
    if (!profile_.matrix.may_mix_units || profile_.matrix.zero_diagonals > 0 ||
        options.block_size > 1 || options.modes != nullptr || options.geometry != nullptr) {
      return nullptr;
    }
    std::optional<Balance> balance = find_balance(system.matrix, profile_.matrix.symmetric);
    if (!balance) return nullptr;
    options.refreshes = false;
    SolverPtr<double> cycle =
        make_amg<double>({scale<double>(balance->left, system.matrix, balance->right),
                          system.product, system.symmetric},
                         options, built_.levels);
    return std::make_unique<Rescaled<double, double>>(system.product, std::move(balance->left),
                                                      std::move(cycle), std::move(balance->right));
  }

  void check_block_size(int wanted) const {
    const Layout& rows = *profile_.problem.matrix.scalar_rows();
    if (rows.total() % wanted != 0) {
      throw InputError(fmt::format("block_size = {} does not divide the {} rows; {}", wanted,
                                   rows.total(), advice_on_block_size(rows.total())));
    }
    if (!rows.divides_into(wanted)) {
      throw InputError(
          fmt::format("block_size = {} does not divide the rows of each part; give it for the "
                      "whole system (--block-size, or the library's block_size)",
                      wanted));
    }
  }

  [[nodiscard]] int usable_block_size(int wanted) const {
    check_block_size(wanted);
    int size = std::min(wanted, largest_block);
    while (wanted % size != 0) --size;
    return size;
  }

  SolverFactory level_factory(const std::shared_ptr<const SolverSettings>& settings, bool smooths,
                              Format format) {
    if (!settings || settings->method == Method::automatic) return {};
    const auto make = [this, settings, smooths, format](const auto& system) {
      return nested(*settings, system,
                    Place{.on_given_matrix = false, .smooths = smooths, .format = format});
    };
    return {make, make};
  }

  const SystemProfile& profile_;
  BuiltSolver& built_;
};

MatrixOperatorPtr<double> product_of(const DeviceProblem& problem, const Matrix<double>& a,
                                     Format format) {
  if (!problem.has_matrix) return problem.function;
  if (problem.geometry && problem.block_size == 1 && !problem.may_be_updated &&
      format == Format::automatic) {
    if (MatrixOperatorPtr<double> runs = make_runs(a)) return runs;
  }
  return make_operator(a, format);
}

}  // namespace

BuiltSolver build_solver(const SolverSettings& settings, const SystemProfile& profile) {
  const Matrix<double>& a =
      needs_only_blocks(settings) ? profile.problem.matrix : profile.scalars();
  const System<double> system{a, product_of(profile.problem, a, settings.format),
                              profile.matrix.symmetric};
  BuiltSolver built;
  built.iteration = Factory(profile, built).iteration(settings, system, {.outermost = true});
  return built;
}

bool needs_only_blocks(const SolverSettings& settings) {
  const SolverSettings& inner =
      is_krylov(settings.method) && settings.preconditioner ? *settings.preconditioner : settings;
  return works_on_blocks(inner.method) && settings.format == Format::automatic &&
         inner.format == Format::automatic;
}

Storage storage_for(Precision precision, const SystemProfile& profile) {
  if (precision == Precision::single_precision) return Storage::single;
  // Small systems gain nothing, and products of rows that differ this much would leave a float.
  const bool reducible = profile.problem.matrix.scalar_entries() >= 200000 &&
                         profile.matrix.largest_row < 1e16 * profile.matrix.smallest_row;
  return precision == Precision::automatic && reducible ? Storage::half : Storage::full;
}

SolverSettings default_preconditioner(const MatrixProfile& analysis) {
  SolverSettings settings;
  if (analysis.may_be_definite() || (!analysis.symmetric && analysis.zero_diagonals == 0)) {
    settings.method = Method::amg;
  } else if (analysis.symmetric) {
    settings.method = Method::chebyshev;
    settings.degree = 1;
  } else {
    settings.method = Method::ilu;
  }
  return settings;
}

}  // namespace yoke
