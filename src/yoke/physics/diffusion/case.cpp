#include "yoke/physics/diffusion/case.hpp"

#include <fmt/format.h>

namespace yoke {
namespace {

using Kind = Entry::Kind;

DiffusionMaterial material_of(const Entry& table, const CaseValues& values) {
  DiffusionMaterial material;
  if (const Entry* given = table.find("conductivity"); given && given->kind == Kind::list) {
    for (const Entry& item : items_by_axis(*given, "one value, or a list of one for each axis")) {
      material.conductivity.push_back(values.formula(item));
    }
  } else if (given != nullptr) {
    material.conductivity.push_back(values.formula(*given));
  }
  material.reaction = values.formula_if_given(table, "reaction");
  material.source = values.formula_if_given(table, "source");
  material.capacity = values.formula_if_given(table, "capacity");
  return material;
}

std::optional<Convection> convection_of(const Entry* table, const CaseValues& values) {
  if (table == nullptr) return {};
  if (table->kind != Kind::table) {
    table->refuse_for_not_being("a table such as { coefficient = 10, ambient = 20 }");
  }
  refuse_other_keys(*table, {"coefficient", "ambient"});
  return Convection{values.formula(required(*table, "coefficient", "coefficient = 10")),
                    values.formula(required(*table, "ambient", "ambient = 20"))};
}

DiffusionBoundary boundary_of(const Entry& table, const CaseValues& values) {
  for (const Entry& item : table.items) {
    if (item.name == "value" || table.find("value") == nullptr) continue;
    item.refuse(fmt::format("{} cannot act where {} fixes the field; give one of them", item.key,
                            table.key_of("value")));
  }
  DiffusionBoundary boundary;
  boundary.value = values.formula_if_given(table, "value");
  boundary.flux = values.formula_if_given(table, "flux");
  boundary.convection = convection_of(table.find("convection"), values);
  return boundary;
}

void read_initial(const Entry& table, const CaseValues& values, DiffusionCase& read) {
  refuse_other_keys(table, {"value"});
  if (!read.time) table.refuse("initial means nothing in a steady case; add [time] with an end");
  read.initial = values.formula_if_given(table, "value");
}

}  // namespace

Physics diffusion_physics() {
  return {.name = "diffusion",
          .make_case = make_case<DiffusionCase>,
          .keys = PhysicsKeys{.top = {"initial", "time"},
                              .material = {"conductivity", "reaction", "source", "capacity"},
                              .boundary = {"value", "flux", "convection"},
                              .output = {"exact", "matrix", "rhs"}},
          .time_dependence = TimeDependence::optional};
}

void DiffusionCase::read_keys(const CaseSource& source, const CaseValues& values) {
  const Entry& top = source.top;
  materials = read_groups(top, "material", values, material_of);
  boundaries = read_groups(top, "boundary", values, boundary_of);
  if (const Entry* table = top.find("time")) {
    refuse_other_keys(*table, {"end", "step"});
    time = time_span_of(*table, values);
  }
  if (const Entry* table = top.find("initial")) read_initial(*table, values, *this);
  if (const Entry* output = top.find("output")) exact = values.formula_if_given(*output, "exact");
}

std::vector<DirichletValues> DiffusionCase::dirichlet_values() const {
  std::vector<DirichletValues> tables(boundaries.begin(), boundaries.end());
  for (std::size_t b = 0; b < tables.size(); ++b) {
    if (const auto& value = boundaries[b].value) tables[b].by_component[0] = value->formula;
  }
  return tables;
}

}  // namespace yoke
