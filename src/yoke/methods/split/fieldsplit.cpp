#include "yoke/methods/split/fieldsplit.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "yoke/core/error.hpp"
#include "yoke/methods/split/border.hpp"
#include "yoke/methods/split/long_rows.hpp"
#include "yoke/methods/split/primal_block.hpp"
#include "yoke/methods/split/recognition.hpp"
#include "yoke/methods/split/schur.hpp"
#include "yoke/methods/split/split_kernels.hpp"

namespace yoke {
namespace {

// A constraint couples all its unknowns in the augmented block.
constexpr Index longest_augmenting_row = 150;

/// The unknowns of the rows that have only a diagonal are known at once, and leave the system.
class FixedRows {
 public:
  explicit FixedRows(const Splitting& splitting)
      : field_(splitting.whole(), splitting.roles.of_row, {RowRole::fixed}) {
    const bool is_definite = splitting.request.position.must_be_definite;
    field_.gather(splitting.roles.inverse_pivots(RowRole::fixed), inverses_,
                  is_definite ? field_.gathered(splitting.signs) : Vector<double>());
    if (is_definite) return;
    const auto columns_in = [&](const FieldRows& rows) -> MatrixOperatorPtr<double> {
      const Matrix<double> block = extract_block(
          splitting.whole(), {.rows = &rows, .columns = &field_, .factors = &splitting.signs});
      return block.entries() > 0 ? make_operator(block) : nullptr;
    };
    in_primal_ = columns_in(splitting.primal);
    in_constraints_ = columns_in(splitting.constraints);
  }

  /// Solves for them, and takes their terms off the other right-hand sides.
  void eliminate(const Vector<double>& b, Vector<double>& primal, Vector<double>& constraints) {
    field_.gather(b, values_, inverses_);
    if (in_primal_) in_primal_->residual(primal, values_, primal);
    if (in_constraints_) in_constraints_->residual(constraints, values_, constraints);
  }
  void write(Vector<double>& x) const { field_.scatter(values_, x); }

 private:
  FieldRows field_;
  Vector<double> inverses_;
  Vector<double> values_;
  MatrixOperatorPtr<double> in_primal_, in_constraints_;
};

/// The augmented Lagrangian adds Bᵀ Γ times the constraints to the primal rows, where Γ is the
/// inverse of the Schur complement's diagonal. The new Schur complement is close to Γ⁻¹ on any
/// mesh: Golub and Greif, "On solving block-structured indefinite linear systems".
struct Augmentation {
  Vector<double> weights;     // Γ
  Vector<double> remainders;  // The factors that the columns of Bᵀ get, which are 1 if C is zero.
};

Augmentation weigh_constraints(const Matrix<double>& whole, const RowRoles& roles) {
  Augmentation found{Vector<double>(whole.rows()), Vector<double>(whole.rows())};
  for_each_row(*whole.rows(), [&](int p) {
    return WeighConstraints{whole[p],         roles.of_row[p],
                            roles.pivots[p],  longest_augmenting_row,
                            found.weights[p], found.remainders[p]};
  });
  return found;
}

/// A mass matrix needs no coarse levels.
SolverSettings usual_primal_solver(const SaddleSurvey& survey) {
  if (!survey.is_mass_like) return {};
  return plain_solver("chebyshev");
}

class FieldSplit final : public Solver<double> {
 public:
  FieldSplit(const BuildRequest<double>& request, const RowRoles& roles, const SaddleSurvey& survey)
      : Solver(request.system.product), is_triangular_(!request.position.must_be_definite) {
    const Matrix<double>& whole = request.system.matrix;
    Vector<double> signs(whole.rows());
    for_each_row(*whole.rows(), [&](int p) { return FillPivotSigns{roles.pivots[p], signs[p]}; });
    const Augmentation augmentation = survey.complement == Complement::augmented
                                          ? weigh_constraints(whole, roles)
                                          : Augmentation();
    const SolverSettings settings =
        nested_settings(request.settings.primal, usual_primal_solver(survey));
    PrimalBlock block =
        make_primal_block(whole, request.info, roles,
                          {signs, augmentation.weights, survey.has_convection,
                           settings.is_automatic() || method_of(settings).is_multigrid});
    primal_ = std::move(block.field);
    constraints_ = FieldRows(whole, roles.of_row, {RowRole::constraint});
    primal_system_.emplace(block.matrix, block.node_size, request);
    primal_system_->inherit_modes(request.info, primal_);
    primal_solver_ = build_nested(primal_system_->request(settings));

    const Splitting splitting{request, roles, primal_, constraints_, signs};
    gradient_ = make_operator(
        extract_block(whole, {.rows = &primal_, .columns = &constraints_, .factors = &signs}));
    if (survey.complement == Complement::commutator) {
      schur_ = commutator_complement(splitting, block, *primal_solver_, gradient_);
    } else if (survey.complement == Complement::assembled) {
      schur_ = assembled_complement(splitting);
    } else {
      schur_ = diagonal_complement(splitting);
    }
    if (roles.fixed > 0) fixed_.emplace(splitting);
    if (!is_triangular_) return;
    primal_signs_ = primal_.gathered(signs);
    constraint_signs_ = constraints_.gathered(signs);
    if (augmentation.weights.empty()) return;
    constraints_.gather(augmentation.weights, weights_, constraint_signs_);
    remainders_ = constraints_.gathered(augmentation.remainders);
  }

  void apply(const Vector<double>& b, Vector<double>& x) override {
    primal_.gather(b, force_, primal_signs_);
    constraints_.gather(b, gap_, constraint_signs_);
    if (fixed_) fixed_->eliminate(b, force_, gap_);
    schur_->apply(gap_, scratch(multipliers_, constraints_.rows()));
    constraints_.scatter(multipliers_, x);
    if (is_triangular_) {
      if (!weights_.empty()) {
        for_each_row(*constraints_.rows(), [&](int p) {
          return AddWeighted{weights_[p], gap_[p], remainders_[p], multipliers_[p],
                             multipliers_[p]};
        });
      }
      gradient_->residual(force_, multipliers_, force_);
    }
    primal_solver_->apply(force_, scratch(motion_, primal_.rows()));
    primal_.scatter(motion_, x);
    if (fixed_) fixed_->write(x);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return !is_triangular_ && primal_solver_->is_fixed_and_symmetric() &&
           schur_->is_fixed_and_symmetric();
  }

 private:
  bool is_triangular_;
  FieldRows primal_, constraints_;
  std::optional<FixedRows> fixed_;
  Vector<double> primal_signs_, constraint_signs_;
  Vector<double> weights_, remainders_;  // Of the constraints, if they augment the primal block.
  std::optional<Subsystem> primal_system_;
  SolverPtr<double> primal_solver_;
  MatrixOperatorPtr<double> gradient_;  // Bᵀ
  SchurInverse schur_;
  Vector<double> force_, motion_, gap_, multipliers_;
};

SolverPtr<double> build_primal_alone(const BuildRequest<double>& request) {
  const Position inner{.must_be_definite = request.position.must_be_definite,
                       .precision = request.precision(),
                       .format = request.format()};
  SolverSettings usual;
  if (inner.must_be_definite) usual = plain_solver("amg");
  return build_nested<double>(
      {nested_settings(request.settings.primal, usual), request.system, request.info, inner});
}

SolverPtr<double> split_fields(const BuildRequest<double>& request) {
  const Matrix<double>& whole = request.system.matrix;
  const DenseRows dense = find_dense_rows(whole);
  RowRoles roles = find_roles(whole, request.info, dense);
  const Complement wanted = request.settings.complement.value_or(Complement::automatic);
  const bool is_exact =
      wanted == Complement::exact && roles.constraints + dense.count <= most_border_rows;
  if (dense.count > 0 || (is_exact && roles.constraints > 0)) {
    SolverSettings rest = request.settings;
    if (wanted == Complement::exact) rest.complement.reset();
    const bool has_more = roles.constraints > 0 && !is_exact;
    BuildRequest<double> outer{rest, request.system, request.info, request.position};
    const auto field = [&](std::initializer_list<RowRole> members) {
      return FieldRows(whole, roles.of_row, members);
    };
    FieldRows border =
        has_more ? field({RowRole::dense}) : field({RowRole::dense, RowRole::constraint});
    if (dense.count > 0 && request.format() == Format::automatic) {
      outer.system.product = make_long_rows_product(whole, border);
    }
    return has_more
               ? make_bordered(outer, field({RowRole::primal, RowRole::fixed, RowRole::constraint}),
                               std::move(border), split_fields)
               : make_bordered(outer, field({RowRole::primal, RowRole::fixed}), std::move(border),
                               build_primal_alone);
  }
  if (roles.constraints == 0) return build_primal_alone(request);
  if (wanted == Complement::exact) {
    throw InputError(fmt::format(
        "complement = \"exact\" takes at most {} constraints, but the matrix has {}; try \"auto\"",
        most_border_rows, roles.constraints));
  }
  if (roles.primal == 0) throw MethodError("the diagonal is zero, so there is no primal block");
  SaddleSurvey survey = survey_saddle_point(whole, roles);
  if (wanted != Complement::automatic) survey.complement = wanted;
  roles.overlap = {};
  return std::make_unique<FieldSplit>(request, roles, survey);
}

}  // namespace

template <class T>
SolverPtr<T> build_fieldsplit(const BuildRequest<T>& request) {
  return build_in_double(request, split_fields);
}

template SolverPtr<float> build_fieldsplit(const BuildRequest<float>&);
template SolverPtr<double> build_fieldsplit(const BuildRequest<double>&);

}  // namespace yoke
