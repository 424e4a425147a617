#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "yoke/io/file_name.hpp"
#include "yoke/io/grid_files.hpp"
#include "yoke/physics/stencil/stencil_run.hpp"

namespace yoke {

void add_stencil_findings(StencilRun& run) {
  const auto list = [&](const stencil::Place& place) {
    return stencil::Values(place.begin(), place.begin() + run.given.model.domain.axes);
  };
  const auto add = [&](std::vector<std::string> keys, stencil::Values values) {
    run.outcome.findings.push_back({std::move(keys), std::move(values)});
  };
  const auto [least, greatest, max_error, l2_error] = stencil::figures_of(run.problem, run.field);
  add({"extrema", "value", "min"}, {least.value});
  add({"extrema", "value", "min_at"}, list(least.place));
  add({"extrema", "value", "max"}, {greatest.value});
  add({"extrema", "value", "max_at"}, list(greatest.place));
  for (const Probe& probe : run.given.probes) {
    const stencil::Place place{probe.position[0], probe.position[1], probe.position[2]};
    const auto [value, gradient] = stencil::read_at(run.given.model.domain, run.field, place);
    add({"probes", probe.name, "value"}, {value});
    add({"probes", probe.name, "gradient"}, list(gradient));
  }
  if (!max_error) return;
  add({"errors", "max"}, {*max_error});
  add({"errors", "l2"}, {*l2_error});
}

void share_with_ranks(StencilRun& run) {
  Report& report = run.outcome.report;
  std::vector<Letter> letters;
  for (int rank = 1; run.ranks.is_first() && rank < run.ranks.size(); ++rank) {
    Letter& letter = letters.emplace_back(Letter{0, rank});
    letter.put(std::vector<int>{static_cast<int>(report.status), static_cast<int>(report.reason),
                                report.iterations, static_cast<int>(report.rows),
                                static_cast<int>(run.outcome.findings.size())});
    letter.put(stencil::Values{report.initial_residual, report.residual})
        .put(report.history)
        .put<char>(report.message);
    for (const Finding& finding : run.outcome.findings) {
      letter.put(finding.values).put(std::vector{finding.keys.size()});
      for (const std::string& key : finding.keys) letter.put<char>(key);
    }
  }
  for (Letter& letter : run.ranks.post(std::move(letters))) {
    const auto text = [&] {
      const std::vector<char> characters = letter.take<char>();
      return std::string(characters.begin(), characters.end());
    };
    const std::vector<int> counts = letter.take<int>();
    const stencil::Values residuals = letter.take<double>();
    report.status = static_cast<Status>(counts[0]);
    report.reason = static_cast<Reason>(counts[1]);
    report.iterations = counts[2];
    report.rows = counts[3];
    report.ranks = run.ranks.size();
    report.initial_residual = residuals[0];
    report.residual = residuals[1];
    report.history = letter.take<double>();
    report.message = text();
    run.outcome.findings.resize(counts[4]);
    for (Finding& finding : run.outcome.findings) {
      finding.values = letter.take<double>();
      finding.keys.resize(letter.take<std::size_t>()[0]);
      std::ranges::generate(finding.keys, text);
    }
  }
}

FieldFormat StencilCase::field_format() const { return {"a VTK image", ".vti", io::is_named_vti}; }

void StencilCase::write_fields(const std::filesystem::path& file, const Outcome& outcome) const {
  const stencil::Domain& domain = model.domain;
  Image image{domain.cells, domain.lower, domain.spacing(domain.cells)};
  std::fill(image.spacing.begin() + domain.axes, image.spacing.end(), 1);
  write_image(file, image, outcome.fields);
}

std::vector<double> StencilCase::points_of(const Outcome& /*outcome*/) const {
  const stencil::Domain& domain = model.domain;
  const stencil::Place spacing = domain.spacing(domain.cells);
  std::vector<double> coordinates;
  coordinates.reserve(3 * domain.corner_count());
  for (std::size_t number = 0; number < domain.corner_count(); ++number) {
    const stencil::Place place = domain.corner(domain.index_of(number), spacing).place;
    coordinates.insert(coordinates.end(), place.begin(), place.end());
  }
  return coordinates;
}

SummaryLine StencilCase::describe_cells(const Outcome& /*outcome*/) const {
  const auto cells = std::span(model.domain.cells).first(model.domain.axes);
  return {"Grid", fmt::format("{} cells", fmt::join(cells, " x "))};
}

}  // namespace yoke
