#include "yoke/methods/build.hpp"

#include <fmt/format.h>

#include "yoke/core/error.hpp"
#include "yoke/methods/krylov/richardson.hpp"
#include "yoke/methods/multigrid/surrogate.hpp"
#include "yoke/methods/split/roles.hpp"
#include "yoke/sparse/algebra/scaling.hpp"
#include "yoke/sparse/blocks.hpp"

namespace yoke {
namespace {

constexpr int default_restart = 30;
constexpr int longest_restart = 10000;

Limits nested_limits(const SolverSettings& settings) {
  if (settings.iterations || !settings.has_tolerance()) {
    return {.max_iterations = settings.iterations.value_or(1)};
  }
  return {.absolute = settings.atol.value_or(0),
          .reduction = std::max(settings.rtol.value_or(0), settings.reduction.value_or(0)),
          .min_iterations = settings.min_iterations.value_or(1),
          .max_iterations = settings.max_iterations.value_or(1000)};
}

/// `build(request)`, on a copy of the matrix in single precision if that is asked for and the
/// method does not make its own.
template <class T, class Build>
SolverPtr<T> in_wanted_precision(const BuildRequest<T>& request, const Build& build) {
  if constexpr (std::is_same_v<T, double>) {
    const Method& method = method_of(request.settings);
    const auto& [settings, system, info, position] = request;
    if (request.precision() == Precision::single_precision && method.has_single_precision() &&
        !method.is_multigrid && !method.works_on_blocks && info.has_entries) {
      Vector<double> left(system.rows());
      fill(left, info.is_level ? 1 : 1 / info.profile().largest_row);
      System<float> single{scale<float>(left, system.matrix, {}), nullptr, system.symmetric};
      single.product = make_operator(single.matrix, request.format());
      return std::make_unique<Rescaled<double, float>>(
          system.product, std::move(left),
          build(BuildRequest<float>{settings, single, info, position}), Vector<double>());
    }
  }
  return build(request);
}

template <class T>
SolverPtr<T> build_step(const BuildRequest<T>& request) {
  const Method& method = method_of(request.settings);
  const bool serves_operator =
      method.is_identity || (method.preconditions_operators && !request.position.is_outermost);
  if (!request.info.has_entries && !serves_operator) {
    throw InputError(fmt::format("{} needs a matrix, but only an operator was given", method.name));
  }
  return method.step.template in<T>()(request);
}

bool splits_fields(const Method& method) { return method.reads("complement"); }

template <class T>
bool wants_definite_form(const BuildRequest<T>& request) {
  const Method& inner = method_of(preconditioner_or_self(request.settings));
  // A method that tells the fields of a saddle point apart can also undo the sign of one.
  return request.position.is_outermost &&
         method_of(request.settings).needs_definite_preconditioner && inner.has_definite_form &&
         (request.info.profile().symmetric || request.info.profile().complex_symmetric ||
          splits_fields(inner));
}

}  // namespace

template <class T>
SolverPtr<T> build_nested(BuildRequest<T> request) {
  const SolverSettings& settings = request.settings;
  if (settings.is_automatic()) {
    SolverSettings chosen = settings;
    chosen.method = default_preconditioner(request.info.profile()).method;
    return build_nested<T>({chosen, std::move(request.system), request.info, request.position});
  }
  const Method& method = method_of(settings);
  if (settings.format != Format::automatic && !method.is_multigrid && request.info.has_entries) {
    request.system.product = make_operator(request.system.matrix, settings.format);
  }
  const bool iterates = method.is_krylov() || (nested_limits(settings).max_iterations > 1 &&
                                               !request.counts_own_sweeps());
  return in_wanted_precision(request, [&]<class U>(const BuildRequest<U>& own) -> SolverPtr<U> {
    if (iterates) return make_iteration(method, prepare_iteration(own));
    return build_step(own);
  });
}

template <class T>
KrylovSetup<T> prepare_iteration(const BuildRequest<T>& request) {
  const auto& [settings, system, info, position] = request;
  const bool is_definite_form = wants_definite_form(request);
  SolverPtr<T> inner;
  if (!method_of(settings).is_krylov()) {
    inner = in_wanted_precision(request, [](const auto& own) { return build_step(own); });
  } else if (settings.preconditioner) {
    inner = build_nested<T>({*settings.preconditioner,
                             system,
                             info,
                             {.must_be_definite = is_definite_form,
                              .precision = request.precision(),
                              .format = request.format()}});
  } else {
    inner = std::make_unique<Identity<T>>(system.product);
  }
  // A method that has found dense rows has the faster product.
  MatrixOperatorPtr<T> product = splits_fields(method_of(preconditioner_or_self(settings)))
                                     ? inner->shared_matrix()
                                     : system.product;
  KrylovSetup<T> setup{std::move(product), std::move(inner), nested_limits(settings),
                       std::min(settings.restart.value_or(default_restart), longest_restart)};
  if constexpr (std::is_same_v<T, double>) {
    if (is_definite_form && info.profile().complex_symmetric) {
      setup.row_signs = conjugating_signs(system.rows());
    } else if (is_definite_form && !info.profile().symmetric) {
      setup.row_signs = symmetrising_signs(system.matrix, info);
    }
  }
  return setup;
}

template <class T>
std::unique_ptr<Krylov<T>> make_iteration(const Method& method, KrylovSetup<T> setup) {
  if (method.is_krylov()) return method.krylov.in<T>()(std::move(setup));
  return std::make_unique<Richardson<T>>(std::move(setup));
}

template SolverPtr<float> build_nested(BuildRequest<float>);
template SolverPtr<double> build_nested(BuildRequest<double>);
template KrylovSetup<double> prepare_iteration(const BuildRequest<double>&);
template std::unique_ptr<Krylov<double>> make_iteration(const Method&, KrylovSetup<double>);

SolverSettings default_preconditioner(const MatrixProfile& profile) {
  if (profile.may_be_definite() || (!profile.symmetric && !profile.lacks_diagonal())) {
    return plain_solver("amg");
  }
  if (!profile.symmetric) return plain_solver("ilu");
  SolverSettings row_sums = plain_solver("chebyshev");
  row_sums.degree = 1;
  return row_sums;
}

void check_block_size(int block_size, const Layout& rows) {
  if (rows.total() % block_size != 0) {
    throw InputError(fmt::format("block_size = {} does not divide the {} rows; {}", block_size,
                                 rows.total(), advice_on_block_size(rows.total())));
  }
  if (!rows.divides_into(block_size)) {
    throw InputError(
        fmt::format("block_size = {} does not divide the rows of each part; give it for the "
                    "whole system (--block-size, or the library's block_size)",
                    block_size));
  }
}

int relaxed_block_size(const SolverSettings& settings, const MatrixInfo& info, const Layout& rows) {
  const int wanted = settings.block_size ? *settings.block_size : info.relaxed_block_size();
  if (!info.is_level) check_block_size(wanted, rows);
  // A coarse level may have nodes of another size.
  return rows.divides_into(wanted) ? wanted : 1;
}

}  // namespace yoke
