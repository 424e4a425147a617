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

/// A cube in slabs, which lie in turn on some devices.
class Slabs {
 public:
  static constexpr Index side = 32;

  Slabs(const std::vector<std::string>& names, int parts) {
    devices_.reserve(names.size());
    for (const std::string& name : names) devices_.push_back(open_test_device(name));
    std::vector<Device*> holders(parts);
    for (int p = 0; p < parts; ++p) holders[p] = devices_[p % devices_.size()].get();
    const auto rows =
        std::make_shared<Layout>(holders, std::vector(parts, problem.matrix.rows / parts));
    const Matrix<double> a = upload(problem.matrix, rows, rows);
    system = {a, make_operator(a), true};
  }

  /// What all devices have counted since the last call.
  DeviceCounters lap() {
    DeviceCounters all;
    for (const auto& device : devices_) {
      all.waits += std::exchange(device->counters().waits, 0);
      all.bytes_to_host += std::exchange(device->counters().bytes_to_host, 0);
      all.bytes_to_device += std::exchange(device->counters().bytes_to_device, 0);
    }
    return all;
  }

 private:
  std::vector<std::unique_ptr<Device>> devices_;

 public:
  Problem problem = loaded_problem(diffusion({.dimensions = 3, .side = side}));
  System<double> system;
};

std::vector<std::vector<std::string>> sets_of_devices(const std::string& name) {
  if (name != "debug") return {{name}};
  return {{"debug"}, {"debug:0", "debug:1"}, {"debug:0", "debug:1", "debug:2"}};
}

TEST_P(Traffic, MultigridIsSetUpOverPartsWithoutCopyingAHalo) {
  Slabs whole({GetParam().device}, 1);
  whole.lap();
  make_amg(whole.system, {});
  const DeviceCounters alone = whole.lap();
  for (const std::vector<std::string>& names : sets_of_devices(GetParam().device)) {
    constexpr int parts = 4;
    Slabs slabs(names, parts);
    slabs.lap();
    make_amg(slabs.system, {});
    const DeviceCounters split = slabs.lap();
    constexpr auto halo_bytes = 2 * (parts - 1) * Slabs::side * Slabs::side * sizeof(Index);
    EXPECT_LT(split.bytes_to_host + split.bytes_to_device, halo_bytes);
    EXPECT_LT(split.waits, 2 * parts * alone.waits);
  }
}

TEST_P(Traffic, PartsAddUpInnerProductsWithoutTheHost) {
  for (const std::vector<std::string>& names : sets_of_devices(GetParam().device)) {
    Slabs slabs(names, 4);
    const System<double>& system = slabs.system;
    for (const std::string_view method : {"cg", "gmres", "bicgstab"}) {
      SCOPED_TRACE(method);
      const auto krylov =
          make_iteration<double>(method_named(method), {system.product, make_amg(system, {}), {}});
      Vector<double> r(system.rows(), slabs.problem.rhs.values.data());
      Vector<double> x(system.rows());
      slabs.lap();
      const MonitorState state =
          krylov->solve(r, x, {.reduction = 1e-10, .max_iterations = 99}, {});
      const DeviceCounters used = slabs.lap();
      EXPECT_LT(relative_residual(slabs.problem, x.to_host()), 2e-10);
      EXPECT_LT(used.waits, state.iterations);
      EXPECT_EQ(used.bytes_to_device, 0);
    }
  }
}

}  // namespace
}  // namespace yoke
