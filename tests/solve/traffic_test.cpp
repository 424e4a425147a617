#include "support/places.hpp"
#include "support/reference.hpp"
#include "yoke/core/names.hpp"
#include "yoke/methods/build.hpp"
#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/methods/multigrid/amg.hpp"

namespace yoke {
namespace {

std::vector<Place> away_from_the_host() {
  std::vector<Place> places = every_device();
  std::erase_if(places, [](const Place& place) { return place.device == "cpu"; });
  return places;
}

YOKE_SUITE(Traffic, away_from_the_host());

TEST_P(Traffic, AnIterationCopiesNoVectorAndWaitsLessThanOnce) {
  const Problem problem = loaded_problem(diffusion({.side = 40}));
  const System<double> system = system_of(problem.matrix, true);
  for (const std::string_view method : {"cg", "cr", "minres", "gcr", "gmres", "bicgstab", "amg"}) {
    SCOPED_TRACE(method);
    const auto krylov =
        make_iteration<double>(method_named(method), {system.product, make_amg(system, {}), {}});
    Vector<double> r = on_device(problem.rhs.values);
    Vector<double> x(system.rows());
    const DeviceCounters before = device().counters();
    const MonitorState state = krylov->solve(r, x, {.reduction = 1e-10, .max_iterations = 200}, {});
    const DeviceCounters after = device().counters();

    EXPECT_LT(relative_residual(problem, x.to_host()), 2e-10);
    EXPECT_LE(2 * (after.waits - before.waits), state.iterations);
    EXPECT_LT(after.bytes_to_host - before.bytes_to_host, 8 * problem.matrix.rows);
    EXPECT_EQ(after.bytes_to_device, before.bytes_to_device);
  }
}

TEST_P(Traffic, MultigridIsSetUpWithoutCopyingAVector) {
  const HostMatrix a = diffusion({.side = 64});
  const System<double> system = system_of(a, true);
  const DeviceCounters before = device().counters();
  const auto levels = std::make_shared<std::vector<LevelReport>>();
  make_amg(system, {}, levels);
  const DeviceCounters after = device().counters();
  EXPECT_GE(levels->size(), 3U);
  EXPECT_LT(after.bytes_to_host - before.bytes_to_host, a.rows);
  EXPECT_LT(after.bytes_to_device - before.bytes_to_device, a.rows);
  EXPECT_EQ(after.bytes_held, before.bytes_held);
}

}  // namespace
}  // namespace yoke
