#include "yoke/physics/diffusion_system.hpp"

#include "yoke/physics/diffusion_kernels.hpp"

namespace yoke {
namespace {

namespace slot = diffusion_slot;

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
  if (is_first && rate_ > 0) {
    inertia_ = {matrix_.pattern(), matrix_.entry_buffers<double>()};
    times_inertia_ = make_operator(inertia_);
  }

  const bool new_matrix = is_first || model_.matrix_changes;
  if (new_matrix) {
    integrate(slot::of_matrix | slot::of_load, &matrix_, &load_);
    constraints_.impose_on(matrix_);
    if (rate_ > 0) integrate(1U << slot::capacity, &inertia_, nullptr);
  } else if (model_.load_changes) {
    integrate(slot::of_load, nullptr, &load_);
  }
  model_.formulas.evaluate_at_rows(space_, constraints_.conditions(), slot::value, time,
                                   fixed_values_);
  if (rate_ > 0)
    times_inertia_->multiply(past, scratch(load_with_past_, space_.rows()), {.rhs = {1, &load_}});
  return new_matrix;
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

Vector<double> DiffusionSystem::interpolate(const GivenFormula& formula) const {
  FormulaTable table;
  table.add(formula);
  Vector<double> field(space_.rows());
  table.evaluate_at_rows(space_, {}, 0, time_, field);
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

}  // namespace yoke
