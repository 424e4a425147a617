#include "support/places.hpp"

#include "support/matrices.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

std::vector<Place> every_device_with(const std::vector<Split>& splits) {
  static const bool with_gpu = has_gpu();
  std::vector<Place> places;
  for (const std::string device : {"cpu", "debug", "gpu"}) {
    if (device == "gpu" && !with_gpu) continue;
    for (const Split split : splits) places.push_back({device, split});
  }
  return places;
}

std::vector<Index> rows_of_parts(Split split, Index rows) {
  if (split == Split::one_part) return {rows};
  if (split == Split::with_empty_part) return {rows / 3, 0, rows - rows / 3};
  return {rows / 5, rows / 2, rows - rows / 5 - rows / 2};
}

}  // namespace

void PrintTo(const Place& place, std::ostream* out) {
  *out << place.device;
  if (place.split == Split::three_parts) *out << "_three_parts";
  if (place.split == Split::with_empty_part) *out << "_with_empty_part";
}

std::vector<Place> every_device() { return every_device_with({Split::one_part}); }

std::vector<Place> every_placement() {
  return every_device_with({Split::one_part, Split::three_parts});
}

std::vector<Place> every_place() {
  return every_device_with({Split::one_part, Split::three_parts, Split::with_empty_part});
}

std::unique_ptr<Device> open_test_device(const std::string& name, int threads) {
  return open_device(name, threads);
}

Settings settings_at(const Place& place, const std::string& solver) {
  Settings settings = parse_settings("[solver]\n" + solver, "test");
  settings.placement.parts = place.split == Split::one_part ? 1 : 3;
  return settings;
}

RunOptions options_at(const Place& place, int threads) {
  return {.device = place.device, .threads = threads};
}

Solution solve_at(const Place& place, const Problem& problem, const std::string& solver,
                  int threads) {
  return solve_at(place, problem, settings_at(place, solver).solver, threads);
}

Solution solve_at(const Place& place, const Problem& problem, const SolverSettings& solver,
                  int threads) {
  Settings settings = settings_at(place);
  settings.solver = solver;
  return solve(problem, settings, options_at(place, threads));
}

Device& PlacedTest::device() {
  if (!device_) device_ = open_test_device(GetParam().device);
  return *device_;
}

LayoutPtr PlacedTest::layout(Index rows, int block) {
  const std::vector<Index> nodes = rows_of_parts(GetParam().split, rows / block);
  return Layout(std::vector(nodes.size(), &device()), nodes).widened(block);
}

Vector<double> PlacedTest::on_device(const std::vector<double>& values) {
  return {layout(static_cast<Index>(values.size())), values.data()};
}

Matrix<double> PlacedTest::on_device(const HostMatrix& matrix, int block) {
  return upload(lent_.emplace_back(matrix), layout(matrix.rows, block),
                layout(matrix.columns, block));
}

Matrix<double> PlacedTest::blocks_on_device(const HostMatrix& nodes, int block_rows,
                                            int block_columns) {
  const Matrix<double> seeds = on_device(nodes);
  std::vector<Buffer<double>> values;
  for (int p = 0; p < seeds.parts(); ++p) {
    std::vector<double> blocks;
    for (const double seed : read_values(device(), seeds[p].values, seeds[p].entries)) {
      for (int k = 0; k < block_rows * block_columns; ++k) blocks.push_back(block_value(seed, k));
    }
    values.emplace_back(device(), blocks);
  }
  return {seeds.pattern(), std::move(values), block_rows, block_columns};
}

System<double> PlacedTest::system_of(const HostMatrix& matrix, bool symmetric, int block) {
  const Matrix<double> a = on_device(matrix, block);
  return {a, make_operator(a), symmetric};
}

std::vector<double> PlacedTest::applied(Operator<double>& op, const std::vector<double>& x) {
  Vector<double> y(layout(static_cast<Index>(x.size())));
  op.apply(on_device(x), y);
  return y.to_host();
}

std::vector<Index> PlacedTest::colours_of(const Matrix<double>& matrix) {
  const Colouring colouring(matrix);
  Vector<Index> colours(matrix.rows());
  for (int p = 0; p < matrix.parts(); ++p) {
    copy_values(matrix.device(p), colours[p], colouring.colour_of(p), matrix[p].rows);
  }
  return colours.to_host();
}

}  // namespace yoke
