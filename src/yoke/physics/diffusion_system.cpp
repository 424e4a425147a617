#include "yoke/physics/diffusion_system.hpp"

#include <fmt/core.h>

#include "yoke/physics/diffusion_kernels.hpp"

namespace yoke {
namespace {

namespace slot = diffusion_slot;

// An error is of one degree more than the element.
constexpr int extra_degrees_of_errors = 2;
// A CPU shares out items by this cost. A GPU gives each one thread.
constexpr int lanes_as_weight = 16;

struct Fault {
  Index item;
  int slot;
};

std::optional<Fault> fault_in(const Totals<0, 1>& totals) {
  if (totals[0] == 0) return std::nullopt;
  const auto code = static_cast<GlobalIndex>(totals[0]) - 1;
  return Fault{static_cast<Index>(code / slot::count), static_cast<int>(code % slot::count)};
}

/// The sums of a kernel over `items(part)` in all pieces.
template <class Items, class MakeKernel>
auto total_over(const Layout& layout, const Items& items, const MakeKernel& make) {
  std::vector<Index> counts(layout.parts());
  for (int p = 0; p < layout.parts(); ++p) counts[p] = items(p);
  return total_over_rows(*layout.with_rows(counts), make);
}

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
    const auto fault =
        fault_in(reduce_to_host(device, room.end - room.first, terms, lanes_as_weight));
    if (!fault) return;
    const Domain& domain = space_.numbering().domain();
    const Patch& patch =
        domain.patches()[read_value(device, terms.space.cells + fault->item).patch];
    model_.formulas.refuse(
        patch.region * slot::count + fault->slot,
        fmt::format("in element {}, near {}",
                    domain.tag(domain.entity(domain.entities_of(patch).back()).cell),
                    in_words(domain.map(patch).at(lattice_of(patch.shape).centre()))),
        time_);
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
    const Totals<1> given = total_over(
        rows, [&](int p) { return space_[p].cell_count - space_[p].solids; },
        [&](int p) {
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
  const Totals<3> squares = total_over(
      rows, [&](int p) { return space_[p].solids; },
      [&](int p) {
        return IntegrateErrors{space_[p], tables.on(rows.device(p)),
                               formulas.on(rows.device(p), time_), field[p]};
      });
  if (squares[2] > 0) formulas.refuse(0, "everywhere in the mesh, or its gradient is not", time_);
  return {std::sqrt(squares[0]), std::sqrt(squares[1])};
}

}  // namespace yoke
