#include "yoke/physics/dynamics_model.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "yoke/io/errors.hpp"
#include "yoke/io/parallel_for.hpp"
#include "yoke/physics/dynamics_quadratic.hpp"
#include "yoke/physics/formula_table.hpp"
#include "yoke/physics/groups.hpp"
#include "yoke/runtime/checkpoint.hpp"

namespace yoke {
namespace {

using NodeWeight = FineMesh::NodeWeight;

/// A formula whose values at the start must lie strictly between two bounds.
class Bounded {
 public:
  explicit Bounded(const GivenFormula& given, double low = -HUGE_VAL, double high = HUGE_VAL)
      : given_(given),
        low_(low),
        high_(high),
        program_(io::at_place(given.where, [&] { return given.formula.compile(); })) {}

  [[nodiscard]] const GivenFormula& given() const { return given_; }

  double operator()(const Position& at) const {
    const double value = evaluate(program_.data(), at[0], at[1], at[2], 0);
    if (value > low_ && value < high_) return value;
    io::refuse("{} must be a finite number{}{}, and is {:g} near {}", given_.where,
               low_ > -HUGE_VAL ? fmt::format(" above {}", low_) : "",
               high_ < HUGE_VAL ? fmt::format(" and below {}", high_) : "", value, in_words(at));
  }

 private:
  GivenFormula given_;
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

using NodeVolumes = std::array<double, most_nodes>;

/// The integrals of a tetrahedron's shape functions would be negative at its corners. These shares
/// are those of Hinton, Rock and Zienkiewicz, "A note on mass lumping and related processes in the
/// finite element method".
template <std::size_t Nodes>
NodeVolumes quadratic_volumes(const ElementMesh& mesh, Index element) {
  using Rule = QuadraticRule<double, Nodes>;
  AtCorners<double, Nodes> x{};
  std::ranges::transform(mesh.nodes_of(element), x.begin(),
                         [&](Index node) { return mesh.positions[node]; });
  const typename Rule::AtPoints tangents = Rule::slopes(x);
  double volume = 0;
  for (int q = 0; q < Rule::points; ++q) volume += Rule::weight(q) * determinant(tangents[q]);
  NodeVolumes volumes{};
  for (int i = 0; i < mesh.corners; ++i) volumes[i] = Rule::share_of_mass(i) * std::fabs(volume);
  return volumes;
}

/// Each node's part of an element. In a linear one it is the integral of its shape function.
NodeVolumes node_volumes(const ElementMesh& mesh, Index element) {
  if (mesh.corners == 10) return quadratic_volumes<10>(mesh, element);
  if (mesh.corners == 27) return quadratic_volumes<27>(mesh, element);
  AtCorners<double, 8> x{};
  std::ranges::transform(mesh.nodes_of(element), x.begin(),
                         [&](Index node) { return mesh.positions[node]; });
  NodeVolumes volumes{};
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

template <class Item>
std::string checksum_of_all(const std::vector<Item>& items) {
  return checksum_of(std::as_bytes(std::span(items)));
}

std::string along_axis(std::string_view key, std::size_t axis) {
  return fmt::format("{} along {}", key, "xyz"[axis]);
}

class ModelBuilder {
 public:
  ModelBuilder(const Case& given, const FineMesh& fine, DynamicsModel& model)
      : given_(given), fine_(fine), mesh_(*fine.mesh()), model_(model) {}

  void build() {
    model_.statements.push_back(
        {"mesh", checksum_of_all(fine_.coarse().positions), {1, "the mesh's shape or scale"}});
    add_materials();
    model_.displacements = values_of("initial displacement", given_.dynamics.displacement);
    model_.velocities = values_of("initial velocity", given_.dynamics.velocity);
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
      const NodeVolumes volumes = node_volumes(mesh_, e);
      const std::span<const Index> nodes = mesh_.nodes_of(e);
      for (int c = 0; c < mesh_.corners; ++c)
        model_.inverse_masses[nodes[c]] += densities[e] * volumes[c];
      const GivenVector* force = materials.at(fine_.region_of(e)).body_force;
      if (force == nullptr) continue;
      std::vector<double>& loaded =
          loaded_volumes.try_emplace(force, mesh_.positions.size()).first->second;
      for (int c = 0; c < mesh_.corners; ++c) loaded[nodes[c]] += volumes[c];
    }
    if (!given_.gravity.empty()) add_to_nodes(given_.gravity, model_.inverse_masses);
    state("gravity", "", given_.gravity);
    for (double& mass : model_.inverse_masses) mass = 1 / mass;
    for (const auto& [force, volumes] : loaded_volumes) add_to_nodes(*force, volumes);
    state_materials(materials);
  }

  void add_to_nodes(const GivenVector& vector, const std::vector<double>& sizes) {
    std::vector<NodeWeight> weights;
    for (Index node = 0; node < std::ssize(sizes); ++node) {
      if (sizes[node] > 0) weights.push_back({node, sizes[node]});
    }
    add_vector(vector, weights, 1);
  }

  void state(std::string_view key, const std::string& items, const GivenVector& vector) {
    for (std::size_t d = 0; d < vector.size(); ++d)
      model_.statements.push_back({along_axis(key, d), items, vector[d]});
  }

  void state_materials(const std::map<Index, Material>& materials) {
    std::map<Index, std::vector<Index>> solids;
    for (Index s = 0; s < fine_.domain().solids(); ++s)
      solids[fine_.domain().patches()[s].region].push_back(s);
    for (const auto& [region, material] : materials) {
      const std::string items = checksum_of_all(solids[region]);
      model_.statements.push_back({"young", items, material.young.given()});
      model_.statements.push_back({"poisson", items, material.poisson.given()});
      model_.statements.push_back({"density", items, material.density.given()});
      if (material.body_force != nullptr) state("body force", items, *material.body_force);
    }
  }

  std::vector<Position> values_of(std::string_view key, const GivenVector& vector) {
    state(key, "", vector);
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
    // Other faces may have the same nodes, but hardly in the same number.
    const std::string items =
        fmt::format("{} on {}", checksum_of_all(fine_.nodes_on(entities)), entities.size());
    state("traction", items, table.traction);
    state("force", items, table.force);
    if (table.pressure) model_.statements.push_back({"pressure", items, *table.pressure});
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
    std::vector<Index> nodes;
    for (const Index node : fine_.nodes_on(entities)) {
      NodeConditions conditions{model_.conditions[node]};
      if (conditions.fixes(axis)) continue;
      nodes.push_back(node);
      conditions.fix(axis);
      model_.conditions[node] = conditions.code;
      model_.displacements[node][axis] = at_start(mesh_.positions[node]);
      model_.velocities[node][axis] = 0;
      if (moves)
        timed_.emplace_back(node, TimedTerm{mesh_.positions[node], {}, program, rate, axis, false});
    }
    if (nodes.empty()) return;
    model_.statements.push_back({along_axis("displacement", axis), checksum_of_all(nodes), value});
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
  for (const Position& place : positions) bounds.take(place);
  Position middle{};
  for (const Position& place : positions) middle = middle + times(1.0 / positions.size(), place);
  for (Position& place : positions) place = place - middle;
}

}  // namespace yoke
