#include "yoke/physics/dynamics_model.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "yoke/io/errors.hpp"
#include "yoke/io/parallel_for.hpp"
#include "yoke/physics/formula_table.hpp"
#include "yoke/physics/groups.hpp"

namespace yoke {
namespace {

using NodeWeight = FineMesh::NodeWeight;

/// A formula whose values at the start must lie strictly between two bounds.
class Bounded {
 public:
  explicit Bounded(const GivenFormula& given, double low = -HUGE_VAL, double high = HUGE_VAL)
      : where_(given.where),
        low_(low),
        high_(high),
        program_(io::at_place(where_, [&] { return given.formula.compile(); })) {}

  double operator()(const Position& at) const {
    const double value = evaluate(program_.data(), at[0], at[1], at[2], 0);
    if (value > low_ && value < high_) return value;
    io::refuse("{} must be a finite number{}{}, and is {:g} near {}", where_,
               low_ > -HUGE_VAL ? fmt::format(" above {}", low_) : "",
               high_ < HUGE_VAL ? fmt::format(" and below {}", high_) : "", value, in_words(at));
  }

 private:
  std::string where_;
  double low_;
  double high_;
  std::vector<Instruction> program_;
};

struct Material {
  Bounded young;
  Bounded poisson;
  Bounded density;
  const GivenVector* body_force;
};

/// Those of the regions that have elements.
std::map<Index, Material> materials_of(const Case& given, const FineMesh& fine) {
  const auto tables = tables_of_regions(fine.coarse(), groups_of(given.materials));
  std::map<Index, Material> materials;
  for (Index s = 0; s < fine.domain().solids(); ++s) {
    const Index region = fine.domain().patches()[s].region;
    if (materials.contains(region)) continue;
    const auto strongest = [&](auto key, const char* name) -> const GivenFormula& {
      for (auto t = tables[region].rbegin(); t != tables[region].rend(); ++t) {
        if (given.materials[*t].*key) return *(given.materials[*t].*key);
      }
      refuse_lack(given, fine.coarse(), fine.domain(), s, name);
    };
    Material material{Bounded(strongest(&MaterialTable::young, "young"), 0),
                      Bounded(strongest(&MaterialTable::poisson, "poisson"), -1, 0.5),
                      Bounded(strongest(&MaterialTable::density, "density"), 0), nullptr};
    for (const int t : tables[region]) {
      if (!given.materials[t].body_force.empty())
        material.body_force = &given.materials[t].body_force;
    }
    materials.emplace(region, std::move(material));
  }
  return materials;
}

/// The integral of each corner's shape function.
std::array<double, 8> corner_volumes(const ElementMesh& mesh, Index element) {
  AtCorners<double, 8> x{};
  std::ranges::transform(mesh.nodes_of(element), x.begin(),
                         [&](Index node) { return mesh.positions[node]; });
  std::array<double, 8> volumes{};
  if (mesh.corners == 4) {
    std::fill_n(volumes.begin(), 4,
                std::fabs(determinant<double>({x[1] - x[0], x[2] - x[0], x[3] - x[0]})) / 24);
    return volumes;
  }
  using Rule = HexahedronRule<double>;
  const auto tangents = Rule::slopes(x);
  for (int point = 0; point < 8; ++point) {
    const double volume = std::fabs(determinant(Rule::at(tangents, point))) / 8;
    for (int place = 0; place < 8; ++place) {
      double share = 1;
      for (int d = 0; d < 3; ++d)
        share *= ((place ^ point) >> d & 1) != 0 ? Rule::far : 1 - Rule::far;
      volumes[Rule::corner(0, place >> 1, place & 1)] += share * volume;
    }
  }
  return volumes;
}

class ModelBuilder {
 public:
  ModelBuilder(const Case& given, const FineMesh& fine, DynamicsModel& model)
      : given_(given), fine_(fine), mesh_(*fine.mesh()), model_(model) {}

  void build() {
    add_materials();
    model_.displacements = values_of(given_.dynamics.displacement);
    model_.velocities = values_of(given_.dynamics.velocity);
    const auto entities =
        entities_of_boundaries(fine_.coarse(), fine_.domain(), groups_of(given_.boundaries));
    // Where fixed values meet, the later table wins.
    for (std::size_t b = entities.size(); b-- > 0;) {
      add_loads(given_.boundaries[b], entities[b]);
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto& fixed = given_.boundaries[b].displacement[axis])
          fix(*fixed, axis, entities[b]);
      }
    }
    list_terms();
  }

 private:
  void add_materials() {
    const std::map<Index, Material> materials = materials_of(given_, fine_);
    const GlobalIndex elements = mesh_.elements();
    std::vector<double> densities(elements);
    const int tasks = io::tasks_for(elements, 10000);
    io::parallel_for(tasks, [&](GlobalIndex task) {
      for (Index e = task * elements / tasks; e < (task + 1) * elements / tasks; ++e) {
        Position centre{};
        for (const Index node : mesh_.nodes_of(e))
          centre = centre + times(1.0 / mesh_.corners, mesh_.positions[node]);
        const Material& material = materials.at(fine_.region_of(e));
        const double poisson = material.poisson(centre);
        const double shear = material.young(centre) / (2 + 2 * poisson);
        model_.moduli[e] = {2 * shear * poisson / (1 - 2 * poisson), shear};
        densities[e] = material.density(centre);
      }
    });

    std::map<const GivenVector*, std::vector<double>> loaded_volumes;
    for (Index e = 0; e < elements; ++e) {
      const std::array<double, 8> volumes = corner_volumes(mesh_, e);
      const std::span<const Index> nodes = mesh_.nodes_of(e);
      for (int c = 0; c < mesh_.corners; ++c)
        model_.inverse_masses[nodes[c]] += densities[e] * volumes[c];
      const GivenVector* force = materials.at(fine_.region_of(e)).body_force;
      if (force == nullptr) continue;
      std::vector<double>& loaded =
          loaded_volumes.try_emplace(force, mesh_.positions.size()).first->second;
      for (int c = 0; c < mesh_.corners; ++c) loaded[nodes[c]] += volumes[c];
    }
    for (double& mass : model_.inverse_masses) mass = 1 / mass;
    for (const auto& [force, volumes] : loaded_volumes) {
      std::vector<NodeWeight> weights;
      for (Index node = 0; node < std::ssize(volumes); ++node) {
        if (volumes[node] > 0) weights.push_back({node, volumes[node]});
      }
      add_vector(*force, weights, 1);
    }
  }

  [[nodiscard]] std::vector<Position> values_of(const GivenVector& vector) const {
    std::vector<Position> values(mesh_.positions.size());
    for (std::size_t d = 0; d < vector.size(); ++d) {
      const Bounded formula(vector[d]);
      for (std::size_t node = 0; node < values.size(); ++node)
        values[node][d] = formula(mesh_.positions[node]);
    }
    return values;
  }

  int add_program(const Formula& formula, const std::string& where) {
    const auto first = static_cast<int>(model_.programs.size());
    const std::vector<Instruction> program = io::at_place(where, [&] { return formula.compile(); });
    model_.programs.insert(model_.programs.end(), program.begin(), program.end());
    return first;
  }

  template <class Direction>
  void add_load(const GivenFormula& size, std::span<const NodeWeight> weights,
                const Direction& direction) {
    const Bounded at_start(size);
    const int program =
        size.formula.depends_on(Variable::t) ? add_program(size.formula, size.where) : -1;
    for (const NodeWeight& own : weights) {
      const Position& place = mesh_.positions[own.node];
      const Position load = times(at_start(place), direction(own));
      if (program < 0) {
        model_.steady_loads[own.node] = model_.steady_loads[own.node] + load;
      } else {
        timed_.emplace_back(own.node,
                            TimedTerm{place, direction(own), program, 0, TimedTerm::load, false});
      }
    }
  }

  void add_vector(const GivenVector& vector, std::span<const NodeWeight> weights, double factor) {
    for (std::size_t d = 0; d < vector.size(); ++d) {
      add_load(vector[d], weights, [&](const NodeWeight& own) {
        Position direction{};
        direction[d] = factor * own.weight;
        return direction;
      });
    }
  }

  void add_loads(const BoundaryTable& table, std::span<const Index> entities) {
    if (!table.pressure && table.traction.empty() && table.force.empty()) return;
    if (!table.force.empty() && entities.empty())
      io::refuse("{}: the other tables leave no face for this force", table.where);
    const auto is_face = [&](Index entity) {
      return fine_.domain().dimension_of_entity(entity) == 2;
    };
    if ((table.pressure || !table.traction.empty()) && !std::ranges::all_of(entities, is_face)) {
      io::refuse("{}: a traction or a pressure needs a group of surfaces; on others, give a force",
                 table.where);
    }
    if (table.pressure && !std::ranges::all_of(entities, [&](Index face) {
          return fine_.domain().is_outer_facet(face);
        })) {
      io::refuse("{}: a pressure has no side to act on inside the body", table.where);
    }
    const std::vector<NodeWeight> weights = fine_.weights_on(entities);
    double measure = 0;
    for (const NodeWeight& own : weights) measure += own.weight;
    add_vector(table.traction, weights, 1);
    add_vector(table.force, weights, 1 / measure);
    if (table.pressure)
      add_load(*table.pressure, weights,
               [](const NodeWeight& own) { return times(-1.0, own.outward); });
  }

  void fix(const GivenFormula& value, int axis, std::span<const Index> entities) {
    const Bounded at_start(value);
    const bool moves = value.formula.depends_on(Variable::t);
    const int program = moves ? add_program(value.formula, value.where) : -1;
    const int rate = moves ? add_program(value.formula.derivative(Variable::t), value.where) : -1;
    for (const Index node : fine_.nodes_on(entities)) {
      NodeConditions conditions{model_.conditions[node]};
      if (conditions.fixes(axis)) continue;
      conditions.fix(axis);
      model_.conditions[node] = conditions.code;
      model_.displacements[node][axis] = at_start(mesh_.positions[node]);
      model_.velocities[node][axis] = 0;
      if (moves)
        timed_.emplace_back(node, TimedTerm{mesh_.positions[node], {}, program, rate, axis, false});
    }
  }

  void list_terms() {
    if (timed_.size() >= 1 << 27)
      throw ResourceError("more than 2^27 loads at nodes depend on time");
    std::ranges::stable_sort(timed_, {}, &std::pair<Index, TimedTerm>::first);
    for (int k = 0; k < std::ssize(timed_); ++k) {
      const Index node = timed_[k].first;
      model_.terms.emplace_back(timed_[k].second).is_last =
          k + 1 == std::ssize(timed_) || timed_[k + 1].first != node;
      NodeConditions conditions{model_.conditions[node]};
      if (conditions.first_term() < 0) conditions.set_first_term(k);
      model_.conditions[node] = conditions.code;
    }
  }

  const Case& given_;
  const FineMesh& fine_;
  const ElementMesh& mesh_;
  DynamicsModel& model_;
  std::vector<std::pair<Index, TimedTerm>> timed_;
};

/// A sum of some values with weights that look random, and the size that it could have.
class Digest {
 public:
  void add(GlobalIndex place, double value) {
    sum_ += noise_of(place) * value;
    squares_ += value * value;
  }
  void add(GlobalIndex place, std::span<const double> values) {
    for (std::size_t k = 0; k < values.size(); ++k) add(place * 3 + k, values[k]);
  }
  void append_to(std::vector<double>& numbers) const {
    numbers.push_back(sum_);
    numbers.push_back(std::sqrt(squares_));
  }

 private:
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

DynamicsModel::DynamicsModel(const Case& given, const FineMesh& fine)
    : positions(fine.mesh()->positions),
      moduli(fine.mesh()->elements()),
      inverse_masses(positions.size()),
      steady_loads(positions.size()),
      conditions(positions.size()) {
  const CellShape shape = *fine.mesh()->shape;
  if (shape != CellShape::tetrahedron && shape != CellShape::hexahedron) {
    io::refuse("{}: elastodynamics needs a mesh of tetrahedra or of hexahedra", given.name);
  }
  ModelBuilder(given, fine, *this).build();
  Position middle{};
  for (const Position& place : positions) middle = middle + times(1.0 / positions.size(), place);
  for (Position& place : positions) place = place - middle;
}

std::vector<double> DynamicsModel::signature(double time) const {
  std::vector<double> numbers;
  const auto add = [&](const auto& values) {
    Digest digest;
    for (GlobalIndex k = 0; k < std::ssize(values); ++k) digest.add(k, values[k]);
    digest.append_to(numbers);
  };
  add(positions), add(moduli), add(inverse_masses), add(displacements), add(velocities);
  std::vector<double> fixed(conditions.size());
  std::ranges::transform(conditions, fixed.begin(), [](int code) { return code & 7; });
  add(fixed);
  for (const double share : {0.2360679, 0.6180339, 1.0}) {
    std::vector<Position> loads = steady_loads;
    std::vector<Position> driven = displacements;
    for (std::size_t node = 0; node < loads.size(); ++node) {
      const double then = share * time;
      add_timed_terms({conditions[node]}, terms.data(), programs.data(), then, &then, loads[node],
                      driven[node]);
    }
    add(loads), add(driven);
  }
  return numbers;
}

}  // namespace yoke
