#include "yoke/physics/dynamics/elastodynamics.hpp"

#include <algorithm>

#include "yoke/expr/timeline.hpp"
#include "yoke/fem/domain/extents.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/loops/mesh_runtime.hpp"
#include "yoke/parts/stopwatch.hpp"
#include "yoke/physics/case/mesh_checks.hpp"
#include "yoke/physics/case/results.hpp"
#include "yoke/physics/dynamics/identity.hpp"
#include "yoke/physics/dynamics/quadratic.hpp"
#include "yoke/physics/dynamics/stepper.hpp"

namespace yoke {
namespace {

constexpr double default_share_of_limit = 0.9;
constexpr int history_entries = 100;
constexpr int most_unwatched_steps = 1000;
// The slope takes a pass over the elements, so it is measured seldom.
constexpr int slope_samples = 25;
constexpr int least_steps_between_slopes = 100;
constexpr double default_checkpoint_seconds = 300;

/// All that a run has done. A checkpoint holds it beside the fields.
struct Past {
  int steps = 0;
  Moment now;
  std::vector<double> history;  // A time, then its kinetic and its strain energy, and so on.
};

/// The steps of one case, from its start or its checkpoint to its end.
class March {
 public:
  March(const Case& given, const FineMesh& fine, const DynamicsModel& model, Stepper& stepper,
        const RunOptions& options, bool touches_files)
      : given_(given), fine_(fine), model_(model), stepper_(stepper), options_(options) {
    if (!touches_files) return;
    if (given.dynamics.checkpoint_file) checkpoint_ = given.dynamics.checkpoint_file->string();
    if (given.dynamics.output_every) series_ = series_file_of(given)->string();
  }

  [[nodiscard]] const Past& past() const { return past_; }
  [[nodiscard]] double step() const { return step_; }
  /// Returns the greatest so far.
  double measure_slope() { return slope_ = std::max(slope_, stepper_.slope()); }

  /// Returns whether it resumes.
  bool begin(double limit, ElementKind element) {
    const double longest = given_.time->step.value_or(default_share_of_limit * limit);
    if (std::min(longest, given_.time->end) > limit) {
      io::refuse(
          "{} = {:g} is above the stable limit of {:.4g}. Leave it out, and Yoke finds a step{}",
          given_.dynamics.step_where, longest, 0.9995 * limit,
          element == ElementKind::linear ? ""
                                         : ". Or set problem.element = \"linear\", which allows "
                                           "longer steps but is too stiff in bending");
    }
    const bool resumes =
        options_.ranks->any(!checkpoint_.empty() && std::filesystem::exists(checkpoint_));
    resumes ? resume() : stepper_.start();
    const double span = given_.time->end - past_.now.time;
    const double left = span > 0 ? std::max(1.0, std::ceil(span / longest * (1 - 1e-10))) : 0;
    if (past_.steps + left > 2e9) {
      io::refuse("{}: time.end would take {:.3g} steps of {:.3g}", given_.name, past_.steps + left,
                 longest);
    }
    last_step_ = past_.steps + static_cast<int>(left);
    step_ = left > 0 ? span / left : 2 * past_.now.lag;
    if (resumes) {
      stepper_.observe(past_.now);
    } else {
      watch();
    }
    return resumes;
  }

  /// Stops early if the energy is no longer finite.
  void run() {
    while (past_.steps < last_step_ && is_finite()) {
      stepper_.advance(past_.now, step_);
      ++past_.steps;
      past_.now = {given_.time->end - (last_step_ - past_.steps) * step_, step_ / 2};
      watch();
      if (past_.steps % std::max(least_steps_between_slopes, last_step_ / slope_samples) == 0)
        measure_slope();
    }
  }

  [[nodiscard]] bool is_finite() const {
    return std::isfinite(past_.history.end()[-2] + past_.history.back());
  }

 private:
  void watch() {
    const auto is_due = [&](std::optional<int> every) {
      return past_.steps == last_step_ || (every && past_.steps % *every == 0);
    };
    const bool draws = !series_.empty() && is_due(given_.dynamics.output_every);
    const bool notes = is_due(std::max(1, last_step_ / history_entries)) || draws;
    const bool may_save = !checkpoint_.empty() && past_.steps > 0;
    bool saves = may_save && is_due(given_.dynamics.checkpoint_every);
    if (!notes && !saves && !is_due(most_unwatched_steps)) return;

    const auto [kinetic, strain] = stepper_.observe(past_.now);
    const bool is_sound = std::isfinite(kinetic + strain);
    if (notes || !is_sound)
      past_.history.insert(past_.history.end(), {past_.now.time, kinetic, strain});
    if (!is_sound) return;
    if (draws) stepper_.write(series_, past_.now.time);
    if (may_save && !given_.dynamics.checkpoint_every) {
      unsaved_seconds_ += watch_.lap();
      saves = options_.ranks->any(saves || unsaved_seconds_ > default_checkpoint_seconds);
    }
    if (saves) save();
    if (options_.on_progress)
      options_.on_progress(
          {.solver = "elastodynamics", .iterations = past_.steps, .steps = last_step_});
  }

  void save() {
    std::vector<double> numbers{1.0 * past_.steps, past_.now.time, past_.now.lag};
    std::ranges::copy(past_.history, std::back_inserter(numbers));
    stepper_.save(checkpoint_, numbers);
    unsaved_seconds_ = 0;
    watch_.lap();
  }

  void resume() {
    try {
      const std::vector<double> numbers = stepper_.load(checkpoint_);
      const std::string description = description_in_checkpoint(checkpoint_);
      io::at_place(checkpoint_, [&] { take_past(numbers, description); });
    } catch (const InputError& error) {
      refuse_checkpoint(error.what());
    }
  }

  void take_past(std::span<const double> numbers, const std::string& description) {
    const int digests = description.empty() ? digests_of_format_1 : 0;
    const auto history = std::ssize(numbers) - 3 - digests;
    if (!(history > 0 && history % 3 == 0 && numbers[0] >= 0 && numbers[0] <= 2e9 &&
          numbers[1] > 0))
      io::refuse("it is not of elastodynamics");
    const double time = numbers[1];
    constexpr std::string_view other =
        "it is of a case with other places, materials, loads or initial values";
    if (description.empty()) {
      const DynamicsModel sampled(given_, fine_, LoadRule::sampled);
      if (!has_digests(sampled, numbers.subspan(3, digests), time)) io::refuse("{}", other);
    } else if (const auto difference = first_difference(model_, description, time)) {
      io::refuse("{} before t = {:g}: {}", other, time, *difference);
    }
    if (time > given_.time->end) io::refuse("it is at t = {:g}, after time.end", time);
    past_ = {
        static_cast<int>(numbers[0]), {time, numbers[2]}, {numbers.end() - history, numbers.end()}};
  }

  const Case& given_;
  const FineMesh& fine_;
  const DynamicsModel& model_;
  Stepper& stepper_;
  const RunOptions& options_;
  std::string checkpoint_;
  std::string series_;
  Past past_;
  int last_step_ = 0;
  double step_ = 0;
  double slope_ = 0;
  Stopwatch watch_;
  double unsaved_seconds_ = 0;
};

void add_energy(std::span<const double> history, Outcome& outcome) {
  outcome.findings.push_back({{"energy", "initial"}, {history[1] + history[2]}});
  outcome.findings.push_back({{"energy", "final"}, {history.end()[-2] + history.back()}});
  for (int k = 0; const char* name : {"time", "kinetic", "strain"}) {
    Finding column{.keys = {"energy", "history", name}, .values = {}, .is_series = true};
    for (std::size_t row = k++; row < history.size(); row += 3)
      column.values.push_back(history[row]);
    outcome.findings.push_back(std::move(column));
  }
}

void add_motion(const Case& given, const FineMesh& fine,
                const std::vector<std::vector<Location>>& probes, Stepper& stepper, Ranks& ranks,
                bool wants_fields, Outcome& outcome) {
  const std::array<std::vector<Position>, 2> motion = stepper.motion();
  constexpr std::array names{"displacement", "velocity"};
  const auto add = [&](std::vector<std::string> keys, std::vector<double> on_first_rank) {
    ranks.reduce(on_first_rank, static_cast<int>(on_first_rank.size()));
    outcome.findings.push_back({std::move(keys), std::move(on_first_rank)});
  };
  for (int f = 0; f < 2; ++f) {
    const auto peak = std::ranges::max_element(motion[f], {}, length);
    const Position place =
        ranks.is_first() ? fine.mesh()->positions[peak - motion[f].begin()] : Position{};
    add({"extrema", names[f], "max"}, {ranks.is_first() ? length(*peak) : 0});
    add({"extrema", names[f], "max_at"}, {place.begin(), place.end()});
  }
  for (std::size_t k = 0; k < probes.size(); ++k) {
    for (int f = 0; f < 2; ++f) {
      Position value{};
      for (const FineMesh::NodeWeight& own : fine.weights_at(probes[k].front())) {
        if (ranks.is_first()) value = value + times(own.weight, motion[f][own.node]);
      }
      add({"probes", given.probes[k].name, names[f]}, {value.begin(), value.end()});
    }
  }
  if (!wants_fields || !ranks.is_first()) return;
  outcome.mesh = drawn_mesh_of(*fine.mesh());
  for (int f = 0; f < 2; ++f) {
    std::vector<double> values;
    for (const Position& own : motion[f]) values.insert(values.end(), own.begin(), own.end());
    outcome.fields.on_nodes.push_back({names[f], std::move(values), 3});
  }
  std::vector<std::int32_t> groups(fine.mesh()->elements());
  for (Index e = 0; e < std::ssize(groups); ++e)
    groups[e] = fine.coarse().first_group_number(fine.region_of(e));
  outcome.fields.on_cells.push_back({"group", std::move(groups)});
}

void warn_if_at_rest(const DynamicsModel& model, const Past& past, Report& report) {
  bool is_at_rest =
      std::ranges::all_of(model.displacements, [](const Position& u) { return u == Position{}; });
  for (std::size_t row = 0; row < past.history.size(); row += 3)
    is_at_rest = is_at_rest && past.history[row + 1] == 0 && past.history[row + 2] == 0;
  if (is_at_rest) {
    warn_of_no_load(
        "a load that acts before time.end, an initial motion, or problem.gravity for a density",
        report);
  }
}

void warn_of_doubts(const DynamicsModel& model, ElementKind element, double slope, Report& report) {
  warn_of_large_motion(slope, report);
  const auto locks = [](const Moduli<double>& own) {
    return own[0] > 1.001 * most_pointwise_lambda * own[1];
  };
  if (element == ElementKind::linear && std::ranges::any_of(model.moduli, locks)) {
    report.warnings.emplace_back(
        "the linear element locks with a poisson above 0.48, and is then far too stiff in all but "
        "plane waves; the quadratic one does not");
  }
}

/// Those that the mesh or the steps may not have taken in whole.
std::vector<std::string> doubts_of_loads(const DynamicsModel& model, const Domain& domain,
                                         const Stepper& stepper, double end, double step) {
  const Extent places = extent_of(domain);
  Timeline timeline(end);
  for (const auto& [formula, where] : model.sampled_in_time) timeline.add(formula, places, where);
  std::vector<std::string> doubts = timeline.warnings_for(std::max(1LL, std::llround(end / step)));
  for (const std::string& where : stepper.signals_in_doubt()) {
    doubts.push_back(fmt::format(
        "{} changes too often within a step of {:g} to be integrated. Give a shorter time.step",
        where, step));
  }
  for (const std::string& warning : model.warnings) {
    if (std::ranges::find(doubts, warning) == doubts.end()) doubts.push_back(warning);
  }
  return doubts;
}

void describe(const MeshRuntime& runtime, Ranks& ranks, Outcome& outcome) {
  ByDevice parts;
  for (const loops::Share& share : runtime.mapping())
    (share.is_gpu ? parts.gpu : parts.cpu) += share.parts;
  outcome.findings.push_back({{"parts", "cpu"}, {1.0 * parts.cpu}, true});
  outcome.findings.push_back({{"parts", "gpu"}, {1.0 * parts.gpu}, true});
  outcome.findings.push_back({{"parts", "moves"}, {1.0 * runtime.moves()}, true});
  Report& report = outcome.report;
  report.ranks = ranks.size();
  report.threads = as_host(runtime.hardware().cpu()).threads();
  report.device = runtime.hardware().name(parts.cpu > 0, parts.gpu > 0, ranks);
  report.peak_bytes = runtime.hardware().peak_bytes(ranks);
  runtime.hardware().warn_of_obstacle(ranks, report.warnings);
}

}  // namespace

std::optional<std::filesystem::path> series_file_of(const Case& given) {
  if (!given.dynamics.output_every) return std::nullopt;
  if (!given.output_file)
    io::refuse("{}: output.every needs output.file, after which the series is named", given.name);
  return std::filesystem::path(*given.output_file).replace_extension(".pvd");
}

Outcome solve_elastodynamics(const Case& given, const Mesh& mesh, const RunOptions& options,
                             Deliveries deliveries) {
  Ranks& ranks = *options.ranks;

  Outcome outcome;
  Report& report = outcome.report;
  Stopwatch watch;
  const ElementChoice element = element_for(given, ranks);
  const FineMesh fine(mesh, given.refine, given.box ? given.name : given.mesh_file.string(), ranks,
                      element.kind);
  check_mesh(given, mesh, fine.domain());
  const DynamicsModel model(given, fine);
  const auto probes = locate_probes(given, fine.domain());
  outcome.assembly_seconds = ranks.max(watch.lap());

  RuntimeSetup setup{options.device, options.threads, options.ranks, given.settings.placement};
  setup.description = describe_case(model, element);
  auto owned = std::make_unique<MeshRuntime>(fine.mesh(), std::move(setup));
  MeshRuntime& runtime = *owned;
  const std::unique_ptr<Stepper> stepper =
      make_stepper(std::move(owned), fine.mesh()->corners, given.dynamics.is_single, model);
  const double limit = stepper->stable_step();
  March march(given, fine, model, *stepper, options, deliveries.files);
  if (march.begin(limit, element.kind)) {
    report.warnings.push_back(fmt::format("resumed from {} at step {}, t = {:g}",
                                          given.dynamics.checkpoint_file->string(),
                                          march.past().steps, march.past().now.time));
    if (element.is_inherited) report.warnings.back() += ", with the linear element that wrote it";
  }
  report.setup_seconds = ranks.max(watch.lap());

  const int first_step = march.past().steps;
  const Traffic before = ranks.traffic();
  march.run();
  const Traffic after = ranks.traffic();
  report.solve_seconds = ranks.max(watch.lap());
  runtime.wait();

  const Past& past = march.past();
  report.status = march.is_finite() ? Status::converged : Status::not_converged;
  report.reason = march.is_finite() ? Reason::tolerance : Reason::divergence;
  report.message =
      march.is_finite()
          ? "all steps were within the stable limit"
          : fmt::format(
                "the energy is not finite at t = {:g}. Is each load and displacement finite up to "
                "then{}?",
                past.now.time,
                given.dynamics.is_single ? ", and within the range of single precision" : "");
  report.rows = 3 * std::ssize(model.positions);
  report.settings = given.settings;
  report.traffic = {std::llround(ranks.max(after.messages - before.messages)),
                    std::llround(ranks.max(after.bytes - before.bytes)),
                    after.reductions - before.reductions};
  outcome.cells = fine.mesh()->elements();
  outcome.steps = past.steps;
  outcome.findings.push_back({{"step"}, {march.step()}});
  outcome.findings.push_back({{"stable_step"}, {limit}});
  outcome.findings.push_back(
      {{"step_seconds"}, {report.solve_seconds / std::max(1, past.steps - first_step)}});
  describe(runtime, ranks, outcome);
  add_energy(past.history, outcome);
  add_motion(given, fine, probes, *stepper, ranks, deliveries.fields, outcome);
  std::ranges::copy(model.total_loads, std::back_inserter(outcome.findings));
  const std::vector<std::string> doubts =
      doubts_of_loads(model, fine.domain(), *stepper, given.time->end, march.step());
  std::ranges::copy(doubts, std::back_inserter(report.warnings));
  if (doubts.empty()) warn_if_at_rest(model, past, report);
  warn_of_doubts(model, element.kind, march.measure_slope(), report);
  return outcome;
}

}  // namespace yoke
