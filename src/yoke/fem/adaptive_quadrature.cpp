#include "yoke/fem/adaptive_quadrature.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/fem/adaptive_quadrature_kernels.hpp"

namespace yoke {
namespace {

// Doubts, as shares of the integral of a formula's size. A jump's true error is at most a fifth of
// its box's doubt, and those of the boxes along a curve or a surface mostly cancel.
constexpr double doubt_of_plain_cells = 1e-4;  // Of all that keep the formula's own values.
constexpr double doubt_of_a_box = 1e-4;
constexpr double doubt_of_like_boxes = 1e-2;  // Of one in each cell, which may all err alike.

/// Collective: the totals of `make(part)`, for `count(part)` items.
template <class Count, class MakeKernel>
auto total_over_parts(const Layout& rows, const Count& count, const MakeKernel& make) {
  ResultOf<decltype(make(0))> totals;
  for (const int p : rows.launch_order())
    totals.add(reduce_to_host(rows.device(p), count(p), make(p), cell_weight));
  rows.ranks().reduce(totals.value, totals.sums);
  return totals;
}

}  // namespace

/// Halves the boxes of one formula that are most in doubt, round by round. The thresholds are the
/// same in all parts, so those that share a cell cut it alike.
class AdaptiveQuadrature::Refinement {
 public:
  Refinement(const Space& space, Item& item, double time)
      : space_(space), rows_(*space.rows()), item_(item), time_(time), boxes_(rows_.parts()) {}

  [[nodiscard]] static FormulaInCells in_cells(const Space& space, const Item& item, int part,
                                               double time) {
    Device& device = space.rows()->device(part);
    return {space[part], item.program.on(device), item.holds_in.on(device), time};
  }

  void run(const Tabulation& tables) {
    item_.parts.clear();
    const Totals<2, 1> all = survey_patches();
    const double least = all[SurveyPatches::least];
    const double most_rough =
        least > 0 ? doubt_of_plain_cells * least / all[SurveyPatches::size] : 0;
    if (all[SurveyPatches::greatest_rough] <= most_rough) return;
    item_.parts.resize(rows_.parts());
    for (const int p : rows_.launch_order()) start(p, most_rough);
    refine(least);
    for (const int p : rows_.launch_order()) project(p, tables);
  }

 private:
  struct Boxes {
    Buffer<Index> cells;
    Buffer<JudgedBox> boxes;

    Boxes() = default;
    Boxes(Device& device, Index count) : cells(device, count), boxes(device, count) {}
    [[nodiscard]] BoxesView view() const { return {cells.data(), boxes.data()}; }
  };

  [[nodiscard]] FormulaInCells formula(int part) const {
    return in_cells(space_, item_, part, time_);
  }
  [[nodiscard]] Index count(int part) const { return count_of(boxes_[part].cells); }

  /// The parts take equal shares of the boxes.
  [[nodiscard]] Totals<2, 1> survey_patches() const {
    const Domain& domain = space_.numbering().domain();
    const int cells_along = 1 << space_.numbering().refinements();
    const int side = std::max(std::min(cells_along, 2), cells_along / 4);
    GlobalIndex boxes = std::ssize(domain.patches());
    for (int d = 0; d < domain.dimension(); ++d) boxes *= side;
    const auto first = [&](int p) { return boxes * rows_.piece(p) / rows_.pieces(); };
    return total_over_parts(
        rows_, [&](int p) { return static_cast<Index>(first(p + 1) - first(p)); },
        [&](int p) {
          return SurveyPatches{formula(p), side, first(p)};
        });
  }

  void start(int p, double most_rough) {
    Device& device = rows_.device(p);
    const Buffer<Index>& cells = item_.parts[p].cells =
        select(device, space_[p].cell_count, IsRough{formula(p), most_rough});
    boxes_[p] = Boxes(device, count_of(cells));
    launch(device, count(p), StartBoxes{formula(p), cells.data(), boxes_[p].view()}, cell_weight);
  }

  void refine(double least_of_all) {
    using Key = SurveyBoxes;
    const auto survey = [&] {
      return total_over_parts(
          rows_, [&](int p) { return count(p); },
          [&](int p) {
            return SurveyBoxes{space_[p], boxes_[p].view()};
          });
    };
    const Totals<5, 1> first = survey();
    const double least_elsewhere = std::max(0.0, least_of_all - first[Key::least]);
    const double like_cells =
        first[Key::doubt] > 0 ? first[Key::doubt] / first[Key::greatest_doubt] : 1;
    const double most_boxes = std::min(0x1p17 + 64 * first[Key::boxes], 0x1p22);
    for (Totals<5, 1> now = first;; now = survey()) {
      const double size = least_elsewhere + now[Key::least];
      const double cells = std::max(like_cells, now[Key::split_cells]);
      const double target = size * std::min(doubt_of_a_box, doubt_of_like_boxes / cells);
      const double greatest = now[Key::greatest_doubt];
      // A singularity along a curve would take all the boxes.
      const bool splits_unbounded =
          now[Key::unbounded_boxes] > 0 && now[Key::boxes] < most_boxes / 4;
      if (greatest <= target && !splits_unbounded) return;
      if (now[Key::boxes] >= most_boxes) {
        item_.is_unresolved = item_.is_unresolved || now[Key::doubt] > size;
        return;
      }
      // The worst go first, since the size is too low until they have found what they hold.
      for (const int p : rows_.launch_order())
        split(p, std::max(target, greatest / 8), splits_unbounded);
    }
  }

  void split(int p, double most_doubt, bool splits_unbounded) {
    Device& device = rows_.device(p);
    Buffer<Index> starts(device, count(p) + 1);
    launch(device, count(p),
           CountHalves{boxes_[p].boxes.data(), most_doubt, splits_unbounded, starts.data()});
    Boxes made(device, counts_to_starts(device, starts));
    launch(device, count(p), SplitBoxes{formula(p), boxes_[p].view(), starts.data(), made.view()},
           cell_weight);
    boxes_[p] = std::move(made);
  }

  void project(int p, const Tabulation& tables) {
    Device& device = rows_.device(p);
    const ByShape<WeightedPoint> points = tables.on(device).points;
    const int stride = tables.most_points();
    const Buffer<double> moments(device, std::size_t(count(p)) * stride);
    launch(device, count(p),
           IntegrateBoxes{formula(p), points, boxes_[p].view(), stride, moments.data()},
           cell_weight);
    Projection& made = item_.parts[p];
    made.values = Buffer<double>(device, made.cells.size() * (stride + 1));
    launch(device, count_of(made.cells),
           ProjectCells{space_[p], points, made.cells.data(), boxes_[p].cells.data(), count(p),
                        stride, moments.data(), item_.given.keeps_sign, made.values.data()},
           32);
  }

  const Space& space_;
  const Layout& rows_;
  Item& item_;
  double time_;
  std::vector<Boxes> boxes_;
};

AdaptiveQuadrature::AdaptiveQuadrature(const Space& space, const Tabulation& tables,
                                       std::span<const RegionalFormula> formulas)
    : space_(space), tables_(tables), items_(formulas.size()), of_cells_(space.rows()->parts()) {
  if (formulas.empty()) return;
  const Index regions =
      1 + std::ranges::max(space.numbering().domain().patches(), {}, &Patch::region).region;
  for (std::size_t k = 0; k < formulas.size(); ++k) {
    Item& item = items_[k];
    item.given = formulas[k];
    const std::vector<Instruction> program = item.given.formula.compile();
    item.program.assign(program.begin(), program.end());
    item.holds_in.resize(regions);
    for (const Index region : item.given.regions) {
      if (region < regions) item.holds_in[region] = 1;
    }
  }
}

void AdaptiveQuadrature::advance_to(double time) {
  bool has_changed = false;
  for (Item& item : items_) {
    const Formula& formula = item.given.formula;
    const bool is_stale = !item.is_done || (time != time_ && formula.depends_on(Variable::t));
    if (!is_stale || !depends_on_place(formula)) continue;
    Refinement(space_, item, time).run(tables_);
    item.is_done = has_changed = true;
  }
  time_ = time;
  for (int p = 0; has_changed && p < space_.rows()->parts(); ++p) {
    Device& device = space_.rows()->device(p);
    Buffer<const double*>& of_cells = of_cells_[p] = {};
    for (const Item& item : items_) {
      if (item.parts.empty() || item.parts[p].cells.size() == 0) continue;
      if (of_cells.size() == 0) {
        of_cells = Buffer<const double*>(device, space_[p].cell_count);
        launch(device, count_of(of_cells), PointToValues{nullptr, nullptr, 0, of_cells.data()});
      }
      const Projection& own = item.parts[p];
      launch(device, count_of(own.cells),
             PointToValues{own.cells.data(), own.values.data(), tables_.most_points() + 1,
                           of_cells.data()});
    }
  }
}

double AdaptiveQuadrature::total(std::size_t formula) const {
  const Item& item = items_[formula];
  const Layout& rows = *space_.rows();
  const bool is_uniform = !depends_on_place(item.given.formula);
  const double sum = total_over_parts(
      rows, [&](int p) { return space_[p].cell_count; },
      [&](int p) {
        return IntegrateFormula{Refinement::in_cells(space_, item, p, time_),
                                tables_.on(rows.device(p)), (*this)[p], is_uniform};
      })[0];
  return is_uniform ? sum * item.given.formula(0, 0, 0, time_) : sum;
}

void AdaptiveQuadrature::add_warnings(std::vector<std::string>& warnings) const {
  for (const Item& item : items_) {
    if (!item.is_unresolved) continue;
    warnings.push_back(fmt::format(
        "{} may have features that are too fine to integrate on this mesh, so check its total. "
        "Refine the mesh, or give such a feature cells of its own",
        item.given.where));
  }
}

}  // namespace yoke
