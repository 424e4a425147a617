#include "yoke/physics/diffusion/keys.hpp"

#include <fmt/format.h>

namespace yoke {
namespace {

using Kind = Entry::Kind;

MaterialTable material_of(const Entry& table, const CaseValues& values) {
  MaterialTable material;
  material.group = table.name;
  material.where = where_of(table);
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

BoundaryTable boundary_of(const Entry& table, const CaseValues& values) {
  for (const Entry& item : table.items) {
    if (item.name == "value" || table.find("value") == nullptr) continue;
    item.refuse(fmt::format("{} cannot act where {} fixes the field; give one of them", item.key,
                            table.key_of("value")));
  }
  BoundaryTable boundary;
  boundary.group = table.name;
  boundary.where = where_of(table);
  boundary.value = values.formula_if_given(table, "value");
  boundary.flux = values.formula_if_given(table, "flux");
  boundary.convection = convection_of(table.find("convection"), values);
  return boundary;
}

void read_initial(const Entry& table, const CaseValues& values, Case& read) {
  refuse_other_keys(table, {"value"});
  if (!read.time) table.refuse("initial means nothing in a steady case; add [time] with an end");
  read.initial = values.formula_if_given(table, "value");
}

}  // namespace

const PhysicsKeys diffusion_keys{.physics = "diffusion",
                                 .top = {"initial", "time"},
                                 .problem = {},
                                 .material = {"conductivity", "reaction", "source", "capacity"},
                                 .boundary = {"value", "flux", "convection"},
                                 .output = {"exact", "matrix", "rhs"}};

void read_diffusion(const Entry& top, const CaseValues& values, Case& read) {
  for (const Entry& table : groups_under(top, "material")) {
    read.materials.push_back(material_of(table, values));
  }
  for (const Entry& table : groups_under(top, "boundary")) {
    read.boundaries.push_back(boundary_of(table, values));
  }
  if (const Entry* time = top.find("time")) {
    refuse_other_keys(*time, {"end", "step"});
    read.time = time_span_of(*time, values);
  }
  if (const Entry* initial = top.find("initial")) read_initial(*initial, values, read);
  if (const Entry* output = top.find("output"))
    read.exact = values.formula_if_given(*output, "exact");
}

}  // namespace yoke
