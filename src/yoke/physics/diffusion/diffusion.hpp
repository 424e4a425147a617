#pragma once

#include "yoke/parts/vector.hpp"
#include "yoke/physics/case/case.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

struct DiffusionModel;
struct Stage;

/// Collective: every rank gives the same case and the whole mesh, already scaled, and gets the same
/// report and findings. It touches no file. Not converging is reported, not thrown.
Outcome solve_diffusion(const Case& given, const Mesh& mesh, const RunOptions& options,
                        Deliveries deliveries);

/// Collective: only the field at the case's end, for another physics. The stage gets the report.
Vector<double> solve_for_field(const Case& given, const DiffusionModel& model, const Stage& stage,
                               const OnProgress& on_progress);

}  // namespace yoke
