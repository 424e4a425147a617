#include "yoke/solve/null_space.hpp"

#include "yoke/solve/null_space_kernels.hpp"

namespace yoke {
namespace {

constexpr Index chunk_rows = 512;
constexpr double most_even_contrast = 30;

class Projected final : public Solver<double> {
 public:
  Projected(const NullSpace& null_space, bool symmetric, SolverPtr<double> inner)
      : Solver(inner->shared_matrix()),
        null_space_(null_space),
        symmetric_(symmetric),
        inner_(std::move(inner)) {}

  void apply(const Vector<double>& b, Vector<double>& x) override {
    if (symmetric_) {
      combine(scratch(clean_, rows()), {b});
      null_space_.remove_from_residual(clean_);
    }
    inner_->apply(symmetric_ ? clean_ : b, x);
    null_space_.remove_from(x);
  }

  [[nodiscard]] bool is_fixed_and_symmetric() const override {
    return inner_->is_fixed_and_symmetric();
  }
  [[nodiscard]] bool refresh() override { return inner_->refresh(); }

 private:
  const NullSpace& null_space_;
  bool symmetric_;
  SolverPtr<double> inner_;
  Vector<double> clean_;
};

/// As many as share a row of that length in a product.
int lanes_for_length(GlobalIndex items, GlobalIndex length) {
  int lanes = 1;
  while (lanes < 32 && 4 * items * lanes < length) lanes *= 2;
  return lanes;
}

}  // namespace

NullSpace::NullSpace(const MatrixProfile& matrix)
    : uneven_(matrix.contrast() > most_even_contrast ? &matrix : nullptr) {}

void NullSpace::set_bodies(const FloatingBodies& bodies, const LayoutPtr& rows,
                           Vector<double> shape) {
  if (bodies.count == 0) return;
  if (bodies.of_row.empty()) return shape.empty() ? add(indicator_of(bodies, rows)) : add(shape);
  bodies_ = &bodies;
  shape_ = std::move(shape);
  body_sums_ = Scalar(rows, 2 * bodies.count);
  for (int p = 0; p < rows->parts(); ++p) {
    Device& device = rows->device(p);
    const Buffer<Index> keys(device, rows->rows(p));
    launch(device, rows->rows(p), KeysOfBodies{bodies.of_row[p], bodies.count, keys.data()});
    Groups groups = group_by_key(device, keys.data(), rows->rows(p), bodies.count + 1);
    const std::vector<Index> body_starts = groups.starts.to_host();
    std::vector<Index> starts{0};
    std::vector<Index> first_of_body{0};
    for (Index body = 0; body < bodies.count; ++body) {
      const Index end = body_starts[body + 1];
      while (starts.back() < end)
        starts.push_back(starts.back() + std::min(chunk_rows, end - starts.back()));
      first_of_body.push_back(static_cast<Index>(starts.size() - 1));
    }
    chunks_.push_back({std::move(groups.order), Buffer<Index>(device, starts),
                       Buffer<Index>(device, first_of_body),
                       Buffer<double>(device, 2 * starts.size())});
  }
}

void NullSpace::add(const Vector<double>& vector) {
  const double size = norm(vector);
  if (size == 0) return;
  if (basis_.empty()) dots_ = Dots(vector.layout());
  Vector<double> unit(vector.layout());
  combine(unit, {1 / size * vector});
  // Twice, since the first pass may cancel.
  remove_from(unit);
  remove_from(unit);
  const double rest = norm(unit);
  // A vector that was printed with few digits leaves this much beside the same one that was found.
  if (rest < 1e-5) return;
  combine(unit, {1 / rest * unit});
  if (uneven_ != nullptr) {
    Vector<double> direction(unit.layout());
    for_each_row(*unit.layout(), [&](int p) {
      return WriteDirection{{unit[p], uneven_->row_scales[p], uneven_->stiffest_row}, direction[p]};
    });
    remove_from_residual(direction);
    const double reach = dot_to_host(unit, direction);
    combine(direction, {(reach > 0 ? 1 / reach : 0) * direction});
    directions_.push_back(std::move(direction));
  }
  basis_.push_back(std::move(unit));
}

void NullSpace::remove_from(Vector<double>& x) const {
  remove_bodies(x, {}, 1);
  for (const Vector<double>& unit : basis_) {
    dot(unit, x, dots_);
    combine(x, {x, -dots_.cross / dots_.square * unit});
  }
}

void NullSpace::remove_from_residual(Vector<double>& r) const {
  if (uneven_ == nullptr) return remove_from(r);
  remove_bodies(r, uneven_->row_scales, uneven_->stiffest_row);
  for (std::size_t k = 0; k < directions_.size(); ++k) {
    dot(basis_[k], r, dots_);
    combine(r, {r, -dots_.cross * directions_[k]});
  }
}

void NullSpace::remove_bodies(Vector<double>& x, const Vector<double>& row_scales,
                              double unit) const {
  if (bodies_ == nullptr) return;
  const Layout& rows = *x.layout();
  const auto null = [&](int p) { return NullDirection{shape_[p], row_scales[p], unit}; };
  for (const int p : rows.launch_order()) {
    const Chunks& own = chunks_[p];
    const auto count = static_cast<Index>(own.starts.size() - 1);
    launch(rows.device(p), count,
           SumChunks{own.starts.data(), own.rows.data(), null(p), x[p], own.sums.data()},
           lanes_for_length(count, rows.rows(p)));
    launch(rows.device(p), 2 * bodies_->count,
           SumBodies{own.first_of_body.data(), own.sums.data(), body_sums_[p]},
           lanes_for_length(bodies_->count, count));
  }
  body_sums_.sum_over_parts(2 * bodies_->count);
  for_each_row(rows, [&](int p) {
    return SubtractFromBodies{bodies_->of_row[p], null(p), body_sums_[p], x[p]};
  });
}

Vector<double> indicator_of(const FloatingBodies& bodies, const LayoutPtr& rows) {
  Vector<double> x(rows);
  for_each_row(*rows, [&](int p) { return IndicateBodies{bodies.of_row[p], x[p]}; });
  return x;
}

SolverPtr<double> keep_out_of(const NullSpace& null_space, bool symmetric,
                              SolverPtr<double> preconditioner) {
  if (null_space.empty() || dynamic_cast<const Projected*>(preconditioner.get()) != nullptr) {
    return preconditioner;
  }
  return std::make_unique<Projected>(null_space, symmetric, std::move(preconditioner));
}

}  // namespace yoke
