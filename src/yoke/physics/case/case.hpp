#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "yoke/core/entry.hpp"
#include "yoke/core/settings.hpp"
#include "yoke/physics/case/outcome.hpp"
#include "yoke/physics/case/physics.hpp"
#include "yoke/staging/problem.hpp"

namespace yoke {

struct Probe {
  std::string name;
  std::string where;
  std::vector<double> position;  // Two or three coordinates.
};

struct TimeSpan {
  double end = 0;
  std::optional<double> step;
};

/// A file that the case reads, and that no output may therefore overwrite.
struct CaseInput {
  std::filesystem::path file;
  std::string_view role;  // For messages, such as "the mesh".
};

/// A matrix or an array that the user wants written after the run.
struct ArrayOutput {
  std::string_view key;    // Under `[output]`, and in `Outcome::arrays`.
  std::string_view label;  // In the program's summary.
  std::filesystem::path file;
};

/// A file that a physics writes by itself while it runs.
struct RunningOutput {
  std::filesystem::path file;
  std::string_view role;   // For messages, such as "checkpoint.file".
  bool is_series = false;  // A .pvd file, with numbered frames beside it.
};

/// The kind of file that `output.file` must name.
struct FieldFormat {
  std::string_view name;
  std::string_view extension;
  bool (*is_named)(const std::filesystem::path& file);
};

/// A line of the program's summary.
struct SummaryLine {
  std::string_view label;
  std::string text;
};

/// A parsed case file, with the changes of the command line made and the settings taken out.
struct CaseSource {
  const Entry& top;
  std::filesystem::path folder;  // Paths of inputs are relative to it.
  /// Reads another case file, for a physics that takes a field from another.
  std::unique_ptr<Case> (*read_other)(const std::filesystem::path& file);
};

/// What all cases share. Each physics derives a struct with its own keys, usually from `MeshCase`.
struct Case {
  virtual ~Case() = default;

  /// Reads and checks as much as it can without the mesh, and throws InputError. `physics`, `name`
  /// and `settings` are set already.
  virtual void read(const CaseSource& source) = 0;
  /// Collective: every rank gets the same report and findings. A failure to converge is reported,
  /// not thrown.
  [[nodiscard]] virtual Outcome run(const RunOptions& options, Deliveries deliveries) const = 0;
  [[nodiscard]] virtual std::vector<RunningOutput> running_outputs() const { return {}; }

  [[nodiscard]] virtual FieldFormat field_format() const = 0;
  virtual void write_fields(const std::filesystem::path& file, const Outcome& outcome) const = 0;
  /// The three coordinates of each point at which the outcome's fields have values.
  [[nodiscard]] virtual std::vector<double> points_of(const Outcome& outcome) const = 0;
  /// The mesh or grid that was solved on.
  [[nodiscard]] virtual SummaryLine describe_cells(const Outcome& outcome) const = 0;

  const Physics* physics = nullptr;
  std::string name;  // Starts a message about the whole case.
  Settings settings;
  std::optional<TimeSpan> time;  // None in a steady case.
  std::vector<Probe> probes;
  std::vector<CaseInput> inputs;
  std::optional<std::filesystem::path> output_file;  // For the fields.
  std::vector<ArrayOutput> array_outputs;
};

}  // namespace yoke
