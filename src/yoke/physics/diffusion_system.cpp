#include "yoke/physics/diffusion_system.hpp"

#include "yoke/physics/diffusion_kernels.hpp"

namespace yoke {
namespace {

namespace slot = diffusion_slot;

// An error is of one degree more than the element.
constexpr int extra_degrees_of_errors = 2;

}  // namespace

DiffusionSystem::DiffusionSystem(const DiffusionModel& model, const Space& space, double rate)
    : model_(model),
      space_(space),
      rate_(rate),
      tables_(space.numbering()),
      constraints_(space),
      load_(space.rows()),
      fixed_values_(space.rows()) {}

bool DiffusionSystem::advance_to(double time, const Vector<double>& past) {
  time_ = time;
  const bool is_first = matrix_.empty();
  if (is_first) matrix_ = make_matrix(space_);
  if (is_first && rate_ > 0) inertia_ = {matrix_.pattern(), matrix_.entry_buffers<double>()};

  const bool new_matrix = is_first || model_.matrix_changes;
  if (new_matrix) {
    integrate(slot::of_matrix | slot::of_load, &matrix_, &load_);
    constraints_.impose_on(matrix_);
    if (rate_ > 0) integrate(1U << slot::capacity, &inertia_, nullptr);
  } else if (model_.load_changes) {
    integrate(slot::of_load, nullptr, &load_);
  }
  evaluate(model_.formulas, constraints_.conditions(), fixed_values_);
  if (rate_ > 0)
    make_operator(inertia_)->multiply(past, scratch(load_with_past_, space_.rows()),
                                      {.rhs = {1, &load_}});
  return new_matrix;
}

Vector<double> DiffusionSystem::right_side() const {
  Vector<double> b(space_.rows());
  constraints_.unbalanced(whole_load(), fixed_values_, b);
  constraints_.clear_fixed(b);
  return b;
}

void DiffusionSystem::integrate(unsigned slots, Matrix<double>* matrix,
                                Vector<double>* load) const {
  const auto integrand = [&](int p, const CellTerms& room) {
    Device& device = space_.rows()->device(p);
    const DiffusionTerms terms{
        space_[p], tables_.on(device), model_.formulas.on(device, time_), slots, rate_, room};
    model_.formulas.check_cells(reduce_to_host(device, room.end - room.first, terms, cell_weight),
                                space_, p, time_);
  };
  assemble(space_, tables_, integrand, matrix, load);
}

void DiffusionSystem::evaluate(const FormulaTable& formulas, const Vector<Index>& conditions,
                               Vector<double>& field) const {
  for (const int p : space_.rows()->launch_order()) {
    Device& device = space_.rows()->device(p);
    const EvaluateAtRows kernel{space_[p], formulas.on(device, time_), conditions[p], field[p]};
    const auto fault = fault_in(reduce_to_host(device, kernel.space.rows, kernel));
    if (!fault) continue;
    formulas.refuse(conditions.empty()
                        ? 0
                        : EvaluateAtRows::slot_of(read_value(device, conditions[p] + fault->item)),
                    "at " + in_words(space_.position(p, fault->item)), time_);
  }
}

Vector<double> DiffusionSystem::interpolate(const GivenFormula& formula) const {
  FormulaTable table;
  table.add(formula);
  Vector<double> field(space_.rows());
  evaluate(table, {}, field);
  return field;
}

std::vector<double> DiffusionSystem::flows(const Vector<double>& field, int boundaries) const {
  const Layout& rows = *space_.rows();
  Vector<double> outflow(space_.rows());
  constraints_.unbalanced(whole_load(), field, outflow);
  std::vector<double> flows;
  for (Index region = model_.first_boundary; region < model_.first_boundary + boundaries;
       ++region) {
    const auto tables = [&](int p) { return tables_.on(rows.device(p)); };
    const auto formulas = [&](int p) { return model_.formulas.on(rows.device(p), time_); };
    const Totals<1> fixed = total_over_rows(rows, [&](int p) {
      return SumFixedFlow{space_[p], tables(p), formulas(p), region, constraints_.conditions()[p],
                          field[p],  outflow[p]};
    });
    const Totals<1> given = space_.total_over_sides([&](int p) {
      return IntegrateFlow{space_[p], tables(p), formulas(p), region, field[p]};
    });
    flows.push_back(fixed[0] + given[0]);
  }
  return flows;
}

std::array<double, 2> DiffusionSystem::errors(const Vector<double>& field,
                                              const GivenFormula& exact) const {
  FormulaTable formulas;
  formulas.add(exact);
  for (const Variable axis : {Variable::x, Variable::y, Variable::z}) {
    formulas.add(GivenFormula{exact.formula.derivative(axis), exact.where});
  }
  const Tabulation tables(space_.numbering(), extra_degrees_of_errors);
  const Layout& rows = *space_.rows();
  space_.exchange()->update(field);
  const Totals<3> squares = space_.total_over_solids([&](int p) {
    return IntegrateErrors{space_[p], tables.on(rows.device(p)), formulas.on(rows.device(p), time_),
                           field[p]};
  });
  if (squares[2] > 0) formulas.refuse(0, "everywhere in the mesh, or its gradient is not", time_);
  return {std::sqrt(squares[0]), std::sqrt(squares[1])};
}

}  // namespace yoke
