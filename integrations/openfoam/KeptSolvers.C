#include "KeptSolvers.H"

#include <array>
#include <map>

#include "objectRegistry.H"

namespace Foam::yoke_foam {
namespace {

class KeptSolvers final : public regIOobject {
 public:
  static KeptSolvers& of(const objectRegistry& registry) {
    const word name = "yokeSolvers";
    if (auto* found = registry.getObjectPtr<KeptSolvers>(name)) return *found;
    return regIOobject::store(new KeptSolvers(IOobject(name, registry.instance(), registry)));
  }

  /// A field has two, the latest first, since its `Final` dictionary may have other settings.
  std::shared_ptr<FieldSolver> get(const word& field, const Settings& settings,
                                   label communicator) {
    auto& [latest, other] = of_field_[field];
    const auto serves = [&](const auto& solver) {
      return solver && solver->serves(settings, communicator);
    };
    if (!serves(latest)) std::swap(latest, other);
    if (!serves(latest)) latest = std::make_shared<FieldSolver>(field, settings, communicator);
    return latest;
  }

  bool writeData(Ostream& /*stream*/) const override { return true; }

 private:
  explicit KeptSolvers(const IOobject& object) : regIOobject(object) {}

  // Ordered, since all ranks must destroy their solvers in the same order.
  std::map<std::string, std::array<std::shared_ptr<FieldSolver>, 2>> of_field_;
};

/// U for Ux. The components' matrices differ at most in some boundary cells, so they share a
/// solver.
word field_of(const word& name, const objectRegistry& registry) {
  word field = name;
  while (!registry.found(field)) {
    if (field.empty() || field.back() < 'x' || field.back() > 'z') return name;
    field.pop_back();
  }
  return field;
}

}  // namespace

std::shared_ptr<FieldSolver> solver_for(const lduMesh& mesh, const word& name,
                                        const Settings& settings) {
  if (!mesh.hasDb()) return std::make_shared<FieldSolver>(name, settings, mesh.comm());
  const objectRegistry& registry = mesh.thisDb();
  return KeptSolvers::of(registry).get(field_of(name, registry), settings, mesh.comm());
}

}  // namespace Foam::yoke_foam
