#include "yoke/physics/magnetics/system.hpp"

#include "yoke/io/errors.hpp"
#include "yoke/physics/magnetics/current_loss.hpp"
#include "yoke/physics/magnetics/currents.hpp"

namespace yoke {

MagneticSystem::MagneticSystem(const MagneticModel& model, const Workspace& workspace,
                               std::vector<std::string>& warnings)
    : model_(model),
      space_(workspace.space),
      tables_(space_.numbering(), rule()),
      remanence_(space_, tables_, model.formulas, magnetic_slot::remanence),
      constraints_(space_) {
  remanence_.add_warnings(warnings);
  for (const Conductor& conductor : model.conductors)
    loads_.push_back(current_load(model, conductor, workspace, total_currents_, warnings));
  check_net_current();
}

double MagneticSystem::factor_of(std::size_t conductor) const {
  const CoilTable* coil = model_.conductors[conductor].coil;
  return coil != nullptr ? coil->ampere_turns : 1;
}

void MagneticSystem::check_net_current() const {
  if (loads_.empty()) return;
  for (const Vector<double>& potential : free_uniform_potentials(space_)) {
    double net = 0;
    double amount = 0;
    for (std::size_t k = 0; k < loads_.size(); ++k) {
      net += factor_of(k) * dot_to_host(loads_[k], potential);
      amount += std::fabs(factor_of(k)) * amount_of(space_, loads_[k]);
    }
    if (std::fabs(net) <= 1e-6 * amount) continue;
    io::refuse(
        "{}: a net current runs through the mesh, but all sides along it are periodic or free, so "
        "no field can circle it. Add its return, or give such a side a tangential potential",
        model_.name);
  }
}

// A straight tetrahedron has one flux density.
Tabulation::Rule MagneticSystem::rule() const {
  const bool is_straight =
      std::ranges::all_of(space_.numbering().domain().patches(), &Patch::is_affine);
  return [is_straight](CellShape shape) {
    return quadrature(shape, is_straight && shape == CellShape::tetrahedron ? 1 : 2);
  };
}

Vector<double> MagneticSystem::first_potential() const {
  Vector<double> potential(space_.rows());
  for (const int p : space_.rows()->launch_order()) {
    Device& device = space_.rows()->device(p);
    const FixEdges kernel{space_[p], model_.formulas.on(device, 0), constraints_.conditions()[p],
                          potential[p]};
    const std::optional<Fault> fault = fault_in(reduce_to_host(device, kernel.space.rows, kernel));
    if (!fault) continue;
    model_.formulas.refuse(
        FixEdges::slot_of(read_value(device, kernel.conditions + fault->item)) + fault->slot,
        "near " + in_words(space_.position(p, fault->item)), 0);
  }
  return potential;
}

Vector<double> MagneticSystem::residual(const Vector<double>& potential) const {
  Vector<double> residual(space_.rows());
  assemble_flux(space_, tables_, integrand(potential, false), residual);
  for (std::size_t k = 0; k < loads_.size(); ++k)
    combine(residual, {residual, factor_of(k) * loads_[k]});
  constraints_.clear_fixed(residual);
  return residual;
}

const Matrix<double>& MagneticSystem::tangent(const Vector<double>& potential) {
  if (tangent_.empty()) tangent_ = make_matrix(space_);
  assemble(space_, tables_, integrand(potential, true), &tangent_, nullptr);
  constraints_.impose_on(tangent_);
  return tangent_;
}

Integrand MagneticSystem::integrand(const Vector<double>& potential, bool of_matrix) const {
  space_.exchange()->update(potential);
  return [this, &potential, of_matrix](int p, const CellTerms& room) {
    Device& device = space_.rows()->device(p);
    const MagneticTerms terms{field(p, potential), of_matrix, room};
    model_.formulas.check_cells(reduce_to_host(device, room.end - room.first, terms, cell_weight),
                                space_, p);
  };
}

MagneticField MagneticSystem::field(int part, const Vector<double>& potential) const {
  MagneticField own =
      magnetic_field(model_, space_[part], tables_, space_.rows()->device(part), potential[part]);
  own.remanence = remanence_[part];
  return own;
}

MagneticField magnetic_field(const MagneticModel& model, const SpaceView& space,
                             const Tabulation& tables, Device& device, const double* potential) {
  return {space,
          tables.on(device),
          model.formulas.on(device, 0),
          model.knots.on(device),
          model.curves.on(device),
          potential};
}

}  // namespace yoke
