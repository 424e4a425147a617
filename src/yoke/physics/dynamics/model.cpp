#include "yoke/physics/dynamics/model.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "yoke/expr/expansion.hpp"
#include "yoke/expr/separation.hpp"
#include "yoke/fem/domain/extents.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/io/parallel_for.hpp"
#include "yoke/loops/checkpoint.hpp"
#include "yoke/physics/case/formula_table.hpp"
#include "yoke/physics/case/groups.hpp"
#include "yoke/physics/case/regional_formulas.hpp"
#include "yoke/physics/dynamics/integrals.hpp"
#include "yoke/physics/dynamics/quadratic.hpp"

namespace yoke {
namespace {

using NodeWeight = FineMesh::NodeWeight;

// Of a load that travels, the shares that the nodes may get wrong.
constexpr double most_missed_in_silence = 0.02;
constexpr double most_missed = 0.5;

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

/// As `separated`, but what travels is parted from the rest of a sum, and from a factor in time.
std::vector<SeparatedTerm> terms_of_load(const Formula& load) {
  std::vector<SeparatedTerm> terms = separated(load);
  const auto travels = [](const SeparatedTerm& term) { return term.shape.depends_on(Variable::t); };
  if (std::ranges::none_of(terms, travels)) return terms;
  const Operation operation = load.operation();
  const std::span<const Formula> parts = load.arguments();
  if (operation == Operation::add || operation == Operation::subtract) {
    terms = terms_of_load(parts[0]);
    for (const auto& [factor, shape] : terms_of_load(parts[1]))
      terms.push_back({factor, operation == Operation::add ? shape : -shape});
  } else if (operation == Operation::multiply && !std::ranges::all_of(parts, depends_on_place)) {
    const int timed = depends_on_place(parts[0]) ? 1 : 0;
    terms = terms_of_load(parts[1 - timed]);
    for (SeparatedTerm& term : terms) term.factor = term.factor * parts[timed];
  }
  return terms;
}

class ModelBuilder {
 public:
  ModelBuilder(const Case& given, const FineMesh& fine, LoadRule rule, DynamicsModel& model)
      : given_(given),
        fine_(fine),
        mesh_(*fine.mesh()),
        rule_(rule),
        model_(model),
        boundaries_(
            entities_of_boundaries(fine.coarse(), fine.domain(), groups_of(given.boundaries))) {}

  void build() {
    model_.statements.push_back(
        {"mesh", checksum_of_all(fine_.coarse().positions), {1, "the mesh's shape or scale"}});
    add_materials();
    model_.displacements = values_of("initial displacement", given_.dynamics.displacement);
    model_.velocities = values_of("initial velocity", given_.dynamics.velocity);
    // Where fixed values meet, the later table wins.
    for (std::size_t b = boundaries_.size(); b-- > 0;) {
      add_loads(given_.boundaries[b], boundaries_[b], region_of_boundary(b));
      for (int axis = 0; axis < 3; ++axis) {
        if (const auto& fixed = given_.boundaries[b].displacement[axis])
          fix(*fixed, axis, boundaries_[b]);
      }
    }
    list_terms();
    list_totals();
  }

 private:
  [[nodiscard]] Index region_of_boundary(std::size_t table) const {
    return static_cast<Index>(fine_.coarse().group_sets.size() + table);
  }

  [[nodiscard]] Position centre_of(std::span<const Index> nodes) const {
    Position centre{};
    for (const Index node : nodes)
      centre = centre + times(1.0 / mesh_.corners, mesh_.positions[node]);
    return centre;
  }

  void add_materials() {
    const std::map<Index, Material> materials = materials_of(given_, fine_);
    const GlobalIndex elements = mesh_.elements();
    std::vector<double> densities(elements);
    const int tasks = io::tasks_for(elements, 10000);
    io::parallel_for(tasks, [&](GlobalIndex task) {
      for (Index e = task * elements / tasks; e < (task + 1) * elements / tasks; ++e) {
        const Position centre = centre_of(mesh_.nodes_of(e));
        const Material& material = materials.at(fine_.region_of(e));
        const double poisson = material.poisson(centre);
        const double shear = material.young(centre) / (2 + 2 * poisson);
        model_.moduli[e] = {2 * shear * poisson / (1 - 2 * poisson), shear};
        densities[e] = material.density(centre);
      }
    });

    std::map<const GivenVector*, std::vector<double>> loaded_volumes;
    std::vector<double> region_volumes(fine_.coarse().group_sets.size());
    std::vector<double> region_masses(region_volumes.size());
    for (Index e = 0; e < elements; ++e) {
      const NodeVolumes volumes = node_volumes(mesh_, e);
      const std::span<const Index> nodes = mesh_.nodes_of(e);
      for (int c = 0; c < mesh_.corners; ++c)
        model_.inverse_masses[nodes[c]] += densities[e] * volumes[c];
      const Index region = fine_.region_of(e);
      const double volume = std::accumulate(volumes.begin(), volumes.begin() + mesh_.corners, 0.0);
      region_volumes[region] += volume;
      region_masses[region] += densities[e] * volume;
      const GivenVector* force = materials.at(region).body_force;
      if (force == nullptr) continue;
      std::vector<double>& loaded =
          loaded_volumes.try_emplace(force, mesh_.positions.size()).first->second;
      for (int c = 0; c < mesh_.corners; ++c) loaded[nodes[c]] += volumes[c];
    }
    if (!given_.gravity.empty()) {
      LoadSite site = site_of(model_.inverse_masses);
      for (const auto& [region, material] : materials) add_region(region, region_masses, site);
      site.density = [&](Index region, std::span<const Index> nodes) {
        return materials.at(region).density(centre_of(nodes));
      };
      add_vector(given_.gravity, site, 1);
    }
    state("gravity", "", given_.gravity);
    for (double& mass : model_.inverse_masses) mass = 1 / mass;
    for (const auto& [force, volumes] : loaded_volumes) {
      LoadSite site = site_of(volumes);
      for (const auto& [region, material] : materials) {
        if (material.body_force == force) add_region(region, region_volumes, site);
      }
      add_vector(*force, site, 1);
    }
    state_materials(materials);
  }

  static LoadSite site_of(const std::vector<double>& sizes) {
    LoadSite site;
    for (Index node = 0; node < std::ssize(sizes); ++node) {
      if (sizes[node] > 0) site.weights.push_back({node, sizes[node]});
    }
    return site;
  }

  static void add_region(Index region, const std::vector<double>& sizes, LoadSite& site) {
    site.regions.push_back(region);
    site.totals[region].weight = sizes[region];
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

  /// Few cases need it, and it holds a second copy of the mesh.
  const LoadIntegrator& integrator() {
    if (!integrator_) integrator_ = std::make_unique<LoadIntegrator>(given_, fine_, boundaries_);
    return *integrator_;
  }

  /// The force that a part of a load's size gives.
  using Direction = std::function<Position(const NodeWeight&)>;

  void add_load(const GivenFormula& size, const LoadSite& site, const Direction& direction) {
    const Bounded at_start(size);
    for (const NodeWeight& own : site.weights) at_start(mesh_.positions[own.node]);
    if (rule_ == LoadRule::sampled) {
      add_at_nodes({1, size.formula}, size.where, site, direction);
      return;
    }
    const double end = given_.time->end;
    for (const auto& [signal, pattern] : terms_of_load(expanded(size.formula, places_, end))) {
      const double last_signal = signal(0, 0, 0, end);
      if (pattern.depends_on(Variable::t)) {
        const GivenFormula load{signal * pattern, size.where};
        judge_travelling(load, site, direction);
        model_.sampled_in_time.push_back({pattern, size.where});
        add_at_nodes({signal, pattern}, size.where, site, direction);
      } else if (pattern.constant()) {
        add_at_nodes({pattern * signal, 1}, size.where, site, direction);
        add_totals(site, direction, pattern(0, 0, 0, 0) * last_signal);
      } else {
        const LoadSite loaded =
            integrator().integrate({pattern, size.where}, site, 0, model_.warnings);
        add_at_nodes({signal, 1}, size.where, loaded, direction);
        add_totals(loaded, direction, last_signal);
      }
    }
  }

  void add_at_nodes(const SeparatedTerm& term, const std::string& where, const LoadSite& site,
                    const Direction& direction) {
    const Formula size = term.shape * term.factor;
    if (!size.depends_on(Variable::t)) {
      for (const NodeWeight& own : site.weights) {
        const auto [x, y, z] = mesh_.positions[own.node];
        Position& load = model_.steady_loads[own.node];
        load = load + times(size(x, y, z, 0), direction(own));
      }
      return;
    }
    const int program = add_program(size, where);
    const int pattern = add_program(term.shape, where);
    model_.signals.push_back({term.factor.compile(), where, program});
    for (const NodeWeight& own : site.weights) {
      timed_.emplace_back(own.node, TimedTerm{mesh_.positions[own.node], direction(own), program,
                                              pattern, TimedTerm::load, false});
    }
  }

  void add_totals(const LoadSite& site, const Direction& direction, double factor) {
    for (const auto& [region, total] : site.totals)
      totals_[region] = totals_[region] + times(factor, direction(total));
  }

  void judge_travelling(const GivenFormula& load, const LoadSite& site,
                        const Direction& direction) {
    const double end = given_.time->end;
    const double missed = integrator().share_missed(load, site, end);
    const std::string words = fmt::format(
        "{} moves or changes its shape, so it is sampled at the nodes, which get about {:.0f}% of "
        "it wrong. Refine the mesh on its path, or spread it over several elements",
        load.where, 100 * missed);
    if (missed > most_missed) io::refuse("{}", words);
    if (missed > most_missed_in_silence) model_.warnings.push_back(words);
    const auto is_finite_at_end = [&](const NodeWeight& own) {
      const auto [x, y, z] = mesh_.positions[own.node];
      return std::isfinite(load.formula(x, y, z, end));
    };
    // If it is not, the steps say so.
    if (std::ranges::all_of(site.weights, is_finite_at_end))
      add_totals(integrator().integrate(load, site, end, model_.warnings), direction, 1);
  }

  void list_totals() {
    const auto list = [&](const std::string& group, const char* kind,
                          std::span<const Index> regions) {
      Position sum{};
      for (const Index region : regions) sum = sum + totals_[region];
      model_.total_loads.push_back({{"loads", group, kind}, {sum.begin(), sum.end()}});
    };
    const auto regions =
        regions_ruled(fine_.coarse(), given_.materials, [&](const MaterialTable& own) {
          return !own.body_force.empty() || (own.density && !given_.gravity.empty());
        });
    for (std::size_t t = 0; t < regions.size(); ++t) {
      if (!regions[t].empty()) list(given_.materials[t].group, "body", regions[t]);
    }
    for (std::size_t b = 0; b < boundaries_.size(); ++b) {
      const BoundaryTable& table = given_.boundaries[b];
      if (table.pressure || !table.traction.empty())
        list(table.group, "surface", std::array{region_of_boundary(b)});
    }
  }

  void add_vector(const GivenVector& vector, const LoadSite& site, double factor) {
    for (std::size_t d = 0; d < vector.size(); ++d) {
      add_load(vector[d], site, [&](const NodeWeight& own) {
        Position direction{};
        direction[d] = factor * own.weight;
        return direction;
      });
    }
  }

  void add_loads(const BoundaryTable& table, std::span<const Index> entities, Index region) {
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
    LoadSite site{{region}, fine_.weights_on(entities), {}};
    NodeWeight& total = site.totals[region];
    for (const NodeWeight& own : site.weights) {
      total.weight += own.weight;
      total.outward = total.outward + own.outward;
    }
    // Other faces may have the same nodes, but hardly in the same number.
    const std::string items =
        fmt::format("{} on {}", checksum_of_all(fine_.nodes_on(entities)), entities.size());
    state("traction", items, table.traction);
    state("force", items, table.force);
    if (table.pressure) model_.statements.push_back({"pressure", items, *table.pressure});
    add_vector(table.traction, site, 1);
    add_vector(table.force, site, 1 / total.weight);
    if (table.pressure)
      add_load(*table.pressure, site,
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
    if (moves) model_.sampled_in_time.push_back(value);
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
  LoadRule rule_;
  DynamicsModel& model_;
  std::vector<std::vector<Index>> boundaries_;  // The entities of each table.
  Extent places_ = extent_of(fine_.domain());
  std::unique_ptr<LoadIntegrator> integrator_;
  std::map<Index, Position> totals_;  // Of each region's loads at the end.
  std::vector<std::pair<Index, TimedTerm>> timed_;
};

}  // namespace

DynamicsModel::DynamicsModel(const Case& given, const FineMesh& fine, LoadRule rule)
    : positions(fine.mesh()->positions),
      moduli(fine.mesh()->elements()),
      inverse_masses(positions.size()),
      steady_loads(positions.size()),
      conditions(positions.size()) {
  const CellShape shape = *fine.mesh()->shape;
  if (shape != CellShape::tetrahedron && shape != CellShape::hexahedron) {
    io::refuse("{}: elastodynamics needs a mesh of tetrahedra or of hexahedra", given.name);
  }
  ModelBuilder(given, fine, rule, *this).build();
  for (const Position& place : positions) bounds.take(place);
  Position middle{};
  for (const Position& place : positions) middle = middle + times(1.0 / positions.size(), place);
  for (Position& place : positions) place = place - middle;
}

}  // namespace yoke
