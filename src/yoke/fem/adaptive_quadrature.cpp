#include "yoke/fem/adaptive_quadrature.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "yoke/expr/separation.hpp"
#include "yoke/fem/adaptive_quadrature_kernels.hpp"

namespace yoke {
namespace {

/// Doubts, as shares of the integral of a formula's size.
struct Doubts {
  double of_plain_cells;  // Of all that keep the formula's own values.
  double of_a_box;
  double of_like_boxes;  // Of one in each cell, which may all err alike.
};
// A jump's true error is at most a fifth of its box's doubt, and those of the boxes along a curve
// or a surface mostly cancel.
constexpr Doubts doubts_at_rest{1e-4, 1e-4, 1e-2};
// A shape that moves is refined at every stage of a time loop, over which its errors average out.
constexpr Doubts doubts_in_motion{3e-3, 3e-3, 8e-2};

/// Collective: the totals of `make(part)`, for `count(part)` items.
template <class Count, class MakeKernel>
auto total_over_parts(const Layout& rows, const Count& count, const MakeKernel& make) {
  ResultOf<decltype(make(0))> totals;
  for (const int p : rows.launch_order())
    totals.add(reduce_to_host(rows.device(p), count(p), make(p), cell_weight));
  rows.ranks().reduce(totals.value, totals.sums);
  return totals;
}

Buffer<const double*> null_for_each_cell(Device& device, Index cells) {
  Buffer<const double*> of_cells(device, cells);
  launch(device, cells, PointToValues{nullptr, nullptr, 0, of_cells.data()});
  return of_cells;
}

}  // namespace

/// Halves the boxes of one shape that are most in doubt, round by round. The thresholds are the
/// same in all parts, so those that share a cell cut it alike.
class AdaptiveQuadrature::Refinement {
 public:
  Refinement(const Space& space, Item& item, Term& term, double time)
      : space_(space),
        rows_(*space.rows()),
        item_(item),
        term_(term),
        time_(time),
        allowed_(term.is_done ? doubts_in_motion : doubts_at_rest),
        boxes_(rows_.parts()) {}

  [[nodiscard]] static FormulaInCells in_cells(const Space& space, const Item& item,
                                               const Mirrored<Instruction>& program, int part,
                                               double time) {
    Device& device = space.rows()->device(part);
    return {space[part], program.on(device), item.holds_in.on(device), time};
  }

  void run(const Tabulation& tables) {
    term_.parts = std::vector<Projection>(rows_.parts());
    const Totals<2, 1> all = survey_patches();
    const double least = all[SurveyPatches::least];
    const double most_rough =
        least > 0 ? allowed_.of_plain_cells * least / all[SurveyPatches::size] : 0;
    if (all[SurveyPatches::greatest_rough] <= most_rough) return;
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
    return in_cells(space_, item_, term_.program, part, time_);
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
    const Buffer<Index>& cells = term_.parts[p].cells =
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
      const double target = size * std::min(allowed_.of_a_box, allowed_.of_like_boxes / cells);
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
    Projection& made = term_.parts[p];
    made.values = Buffer<double>(device, made.cells.size() * (stride + 1));
    launch(device, count_of(made.cells),
           ProjectCells{space_[p], points, made.cells.data(), boxes_[p].cells.data(), count(p),
                        stride, moments.data(), item_.given.keeps_sign, made.values.data()},
           32);
  }

  const Space& space_;
  const Layout& rows_;
  Item& item_;
  Term& term_;
  double time_;
  Doubts allowed_;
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
    std::vector<SeparatedTerm> terms = separated(item.given.formula);
    // Terms that each keep their sign need not do so together.
    if (item.given.keeps_sign && terms.size() > 1) terms = {{1, item.given.formula}};
    item.terms = std::vector<Term>(terms.size());
    for (std::size_t j = 0; j < terms.size(); ++j) {
      Term& term = item.terms[j];
      term.factor = terms[j].factor;
      term.shape = terms[j].shape;
      const std::vector<Instruction> of_shape = term.shape.compile();
      term.program.assign(of_shape.begin(), of_shape.end());
      term.parts.resize(space.rows()->parts());
    }
  }
}

bool AdaptiveQuadrature::update(Item& item, double time) {
  bool has_new_cells = false;
  std::vector<double> factors;
  for (Term& term : item.terms) {
    // As with samples, assembly refuses a value that is not finite if its own points meet one.
    const double factor = term.factor(0, 0, 0, time);
    factors.push_back(std::isfinite(factor) ? factor : 0);
    const bool is_stale = !term.is_done || term.shape.depends_on(Variable::t);
    if (!is_stale || factors.back() == 0 || !depends_on_place(term.shape)) continue;
    Refinement(space_, item, term, time).run(tables_);
    term.is_done = has_new_cells = true;
  }
  if (item.terms.size() == 1 && item.terms[0].factor.constant() == 1) {
    if (has_new_cells) item.parts = std::move(item.terms[0].parts);
    return has_new_cells;
  }
  if (has_new_cells) join_cells(item);
  add_terms(item, factors, time);
  return has_new_cells;
}

void AdaptiveQuadrature::join_cells(Item& item) const {
  const Layout& rows = *space_.rows();
  item.parts = std::vector<Projection>(rows.parts());
  for (const int p : rows.launch_order()) {
    const auto has_cells = [&](const Term& term) { return term.parts[p].cells.size() > 0; };
    if (std::ranges::none_of(item.terms, has_cells)) continue;
    Device& device = rows.device(p);
    const Buffer<const double*> marks = null_for_each_cell(device, space_[p].cell_count);
    for (const Term& term : item.terms) {
      const Projection& own = term.parts[p];
      launch(device, count_of(own.cells),
             PointToValues{own.cells.data(), own.values.data(), 0, marks.data()});
    }
    Projection& sum = item.parts[p];
    sum.cells = select(device, space_[p].cell_count, IsProjected{{marks.data()}});
    sum.values = Buffer<double>(device, sum.cells.size() * (tables_.most_points() + 1));
  }
}

void AdaptiveQuadrature::add_terms(Item& item, std::span<const double> factors, double time) const {
  for (int p = 0; p < std::ssize(item.parts); ++p) {
    Device& device = space_.rows()->device(p);
    const Projection& sum = item.parts[p];
    for (std::size_t k = 0; k < factors.size() && sum.cells.size() > 0; ++k) {
      const Term& term = item.terms[k];
      const Projection& own = term.parts[p];
      launch(device, count_of(sum.cells),
             AddProjectedTerm{Refinement::in_cells(space_, item, term.program, p, time),
                              tables_.on(device), factors[k], k == 0, own.cells.data(),
                              count_of(own.cells), own.values.data(), tables_.most_points() + 1,
                              sum.cells.data(), sum.values.data()},
             cell_weight);
    }
  }
}

void AdaptiveQuadrature::advance_to(double time) {
  bool has_changed = false;
  for (Item& item : items_) {
    const Formula& formula = item.given.formula;
    const bool is_stale = !item.is_done || (time != time_ && formula.depends_on(Variable::t));
    if (!is_stale || !depends_on_place(formula)) continue;
    has_changed = update(item, time) || has_changed;
    item.is_done = true;
  }
  time_ = time;
  for (int p = 0; has_changed && p < space_.rows()->parts(); ++p) {
    Device& device = space_.rows()->device(p);
    Buffer<const double*>& of_cells = of_cells_[p] = {};
    for (const Item& item : items_) {
      if (item.parts.empty() || item.parts[p].cells.size() == 0) continue;
      if (of_cells.size() == 0) of_cells = null_for_each_cell(device, space_[p].cell_count);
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
        return IntegrateFormula{Refinement::in_cells(space_, item, item.program, p, time_),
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
