#include "yoke/api/handle.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "yoke/core/json_output.hpp"
#include "yoke/device/catalog.hpp"
#include "yoke/device/threads.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/parts/launcher.hpp"
#include "yoke/staging/device_staging.hpp"
#include "yoke/staging/host_staging.hpp"
#include "yoke/staging/real_form.hpp"

namespace yoke {
namespace {

using io::refuse;

/// This rank's rows of it.
HostMatrix identity(Index rows, Ranks& ranks) {
  HostMatrix matrix{rows,
                    total_rows(rows, ranks),
                    std::vector<GlobalIndex>(GlobalIndex{rows} + 1),
                    std::vector<Index>(rows),
                    std::vector<double>(rows, 1.0),
                    {}};
  const std::vector<double> counts = ranks.gather(rows);
  const double first = std::accumulate(counts.begin(), counts.begin() + ranks.rank(), 0.0);
  std::iota(matrix.row_starts.begin(), matrix.row_starts.end(), 0);
  std::iota(matrix.column_of.begin(), matrix.column_of.end(), static_cast<Index>(first));
  return matrix;
}

/// The first of the devices that is no CPU, or "".
std::string first_gpu_in(const std::string& devices) {
  if (devices == "auto") return "";
  std::vector<std::string> names = split_device_names(devices);
  std::erase(names, "cpu");
  return names.empty() ? "" : names[0];
}

}  // namespace

void Handle::set_ranks(int communicator) {
  if (matrix_.exists() || operator_.apply) {
    refuse("the communicator must be given before the matrix or operator");
  }
  ranks_ = ranks_of_communicator(communicator);
  rank_threads_ = default_threads(*ranks_);
}

void Handle::set_options(Options options) {
  if (!options.shares_setup_with(options_)) persistent_.reset();
  options_ = std::move(options);
  has_new_limits_ = true;
}

Device& Handle::open(const std::string& name) {
  const std::string exact = name == "gpu" ? "gpu:0" : name;
  if (!gpus_.contains(exact)) gpus_.emplace(exact, open_device(exact, threads()));
  return *gpus_.at(exact);
}

Device* Handle::memory_of(std::initializer_list<const void*> arrays) {
  const std::string wanted = first_gpu_in(options_.device);
  Device* memory = nullptr;
  for (const void* array : arrays) {
    if (array == nullptr) continue;
    // The debug device reads host memory as its own.
    Device& holder = open(wanted.starts_with("debug") ? wanted : gpu_holding(array));
    if (memory != nullptr && memory != &holder) {
      refuse("the arrays are on {} and {}, but must be on one GPU", memory->name(), holder.name());
    }
    memory = &holder;
  }
  if (memory != nullptr) memory->wait_for_all();
  return memory;
}

void Handle::set_hint(std::optional<HostArray> Hints::*hint, std::optional<HostArray> array) {
  if (hints_.*hint == array) return;
  persistent_.reset();
  hints_.*hint = std::move(array);
}

bool Handle::may_stay_on(const Device& gpu) const {
  const std::string& wanted = options_.device;
  const bool is_wanted = wanted == "auto" || wanted == gpu.name() ||
                         (wanted == "gpu" && gpu.kind() == DeviceKind::cuda);
  return is_wanted && ranks_->size() == 1 &&
         settings_json({{}, options_.settings.placement}) == settings_json({});
}

void Handle::set_matrix(const GivenMatrix& given) {
  const ThreadCount count(threads());
  const Device* gpu = given.values.memory;
  if (!matrix_.assign(given, gpu != nullptr && may_stay_on(*gpu), ranks_)) persistent_.reset();
  has_new_values_ = true;
}

void Handle::update_values(const GivenValues& values) {
  const ThreadCount count(threads());
  matrix_.renew(values, *ranks_);
  has_new_values_ = true;
}

void Handle::set_operator(GivenOperator given) {
  const bool is_given = static_cast<bool>(given.apply);
  if (ranks_->any(is_given) && !is_given) refuse("some ranks gave an operator, and some none");
  if (is_given) total_rows(given.rows, *ranks_);
  const std::string gpu = is_given && given.is_on_device ? callers_gpu() : "";
  ranks_->meet();
  const bool is_alike =
      is_given && operator_.apply && given.rows == operator_.rows && gpu == operators_gpu_;
  if (!is_alike) persistent_.reset();
  operator_ = std::move(given);
  operators_gpu_ = gpu;
  has_new_values_ = true;
}

Hints Handle::hints_for(Index rows) const {
  Hints hints = hints_;
  hints.block_size = options_.block_size;
  if (options_.has_constant_nullspace) {
    HostArray& modes =
        hints.nullspace ? *hints.nullspace : hints.nullspace.emplace(HostArray{rows});
    modes.values.resize(std::size_t(modes.rows) * ++modes.columns, 1.0);
    if (modes.is_complex()) modes.imaginary.resize(modes.values.size());
  }
  for (const auto* modes : {&hints.nullspace, &hints.near_nullspace}) {
    if (*modes && (*modes)->is_complex() && !is_complex_) {
      refuse("the modes are complex, but the matrix is real");
    }
  }
  return hints;
}

UserFunction Handle::user_function() {
  if (!operator_.apply) return {};
  if (is_complex_) refuse("an operator is real, so the matrix beside it cannot be complex");
  if (matrix_.exists() && matrix_.rows() != operator_.rows) {
    refuse("the operator has {} rows, but the matrix has {}", operator_.rows, matrix_.rows());
  }
  const auto apply = [this](const double* x, double* y) { operator_.apply(x, y); };
  if (!operator_.is_on_device) return {apply};
  if (!matrix_.resident().empty()) return {apply, &matrix_.resident().device(0)};
  const std::string wanted = first_gpu_in(options_.device);
  return {apply, &open(wanted.empty() || wanted == "gpu" ? operators_gpu_ : wanted)};
}

std::unique_ptr<Staging> Handle::make_route(const UserFunction& function) {
  stand_in_ = {};
  if (!matrix_.exists()) stand_in_.matrix = identity(operator_.rows, *ranks_);
  HostSystem* system = matrix_.exists() ? &matrix_.system() : &stand_in_;
  static_cast<Hints&>(*system) = hints_for(matrix_.exists() ? matrix_.rows() : operator_.rows);

  if (!matrix_.resident().empty() && may_stay_on(matrix_.resident().device(0))) {
    return std::make_unique<DeviceStaging>(matrix_.resident(), *system);
  }
  matrix_.move_to_host();
  if (is_complex_) {
    shape_of(*system, *ranks_);  // So that a fault is told in the user's sizes.
    stand_in_ = real_form(*system);
    system = &stand_in_;
  }
  RunOptions run{.device = options_.device, .threads = options_.threads, .ranks = ranks_};
  // Each product would otherwise cross to the function's memory and back.
  if (function.apply && run.device == "auto") {
    run.device = function.memory != nullptr ? function.memory->name() : "cpu";
  } else if (function.memory != nullptr && first_gpu_in(run.device) == "gpu") {
    std::vector<std::string> names = split_device_names(run.device);
    if (std::ranges::count(names, function.memory->name()) == 0)
      *std::ranges::find(names, "gpu") = function.memory->name();
    run.device = fmt::to_string(fmt::join(names, "+"));
  }
  return std::make_unique<HostStaging>(*system, options_.settings, run, true);
}

PersistentSolver& Handle::persistent() {
  if (!matrix_.exists() && !operator_.apply) refuse("there is no matrix or operator yet");
  const auto flag = [](bool value) { return value ? 1.0 : 0.0; };
  std::array<double, 5> any{flag(!persistent_), flag(has_new_values_), flag(has_new_limits_),
                            flag(matrix_.is_complex()), static_cast<double>(options_.reuse)};
  ranks_->reduce(any, 0);
  const auto [is_new, has_new_values, has_new_limits, is_complex, least_reuse] = any;
  is_complex_ = is_complex > 0;
  try {
    if (is_new > 0) {
      persistent_.reset();
      const auto on_progress = [this](const Progress& progress) {
        if (on_progress_) on_progress_(progress);
      };
      const UserFunction function = user_function();
      persistent_.emplace(make_route(function), options_.settings.solver,
                          PersistentOptions{.on_progress = on_progress,
                                            .may_be_updated = true,
                                            .function = function,
                                            .has_matrix = matrix_.exists()});
    } else {
      if (has_new_limits > 0) persistent_->set_limits(options_.settings.solver);
      if (has_new_values > 0 && is_complex_) {
        std::ranges::copy(real_form(matrix_.system()).matrix.values,
                          stand_in_.matrix.values.data());
      }
      if (has_new_values > 0) persistent_->follow(static_cast<Reuse>(least_reuse));
    }
  } catch (...) {
    persistent_.reset();
    throw;
  }
  has_new_values_ = has_new_limits_ = false;
  return *persistent_;
}

PersistentSolver& Handle::engine_for(const CallerArray& b) {
  PersistentSolver& ready = persistent();
  if (b.rows > 0 && b.is_complex != is_complex_) {
    refuse("the matrix is {0}, so b and x must be {0}", is_complex_ ? "complex" : "real");
  }
  return ready;
}

Report Handle::solve(const CallerArray& b, const CallerArray& x, bool has_guess) {
  Report report = engine_for(b).solve(b, has_guess ? std::optional(x) : std::nullopt, x);
  if (!matrix_.exists()) report.entries = 0;
  const bool is_whole_system = ranks_->size() == 1 && !operator_.apply;
  if (const auto triangle =
          is_whole_system ? only_triangle_of(matrix_.system().matrix) : std::nullopt) {
    report.warnings.push_back(fmt::format(
        "the matrix holds only the {} triangle, and was solved as given. If it is half of a "
        "symmetric matrix, give both halves, or say so: symmetric=True in Python, YOKE_SYMMETRIC "
        "in C",
        *triangle));
  }
  if (is_complex_) {
    report.rows /= 2;
    report.entries = static_cast<GlobalIndex>(ranks_->sum(matrix_.system().matrix.entries()));
  }
  return report;
}

void Handle::precondition(const CallerArray& b, const CallerArray& x) {
  engine_for(b).precondition(b, x);
}

CaseResult Handle::run(const char* source, const char* const* overrides, int flags) {
  if (settings_json(options_.settings) != settings_json({})) {
    refuse("a case has its own settings; override them with texts such as \"solver.rtol=1e-10\"");
  }
  const ThreadCount count(threads());
  return run_given_case(source, overrides, flags,
                        {.device = options_.device,
                         .threads = threads(),
                         .on_progress = on_progress_,
                         .ranks = ranks_});
}

}  // namespace yoke
