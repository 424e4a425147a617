#include "yoke/physics/diffusion_bounds.hpp"

#include <algorithm>

#include "yoke/physics/diffusion_bodies.hpp"

namespace yoke {
namespace {

Interval range_of(const Vector<double>& x, const Vector<Index>& conditions = {}) {
  return FindRange::range_in(total_over_rows(*x.layout(), [&](int p) {
    return FindRange{conditions[p], x[p]};
  }));
}

}  // namespace

FieldBounds::FieldBounds(const DiffusionModel& model, const Space& space)
    : model_(&model), space_(&space) {}

bool FieldBounds::is_idle() const {
  return space_->numbering().kind() != ElementKind::linear || range_.low > range_.high ||
         (std::isinf(range_.low) && std::isinf(range_.high));
}

void FieldBounds::start_from(const Vector<double>& field) {
  if (std::isfinite(range_.low) && std::isfinite(range_.high)) return;
  const Interval own = range_of(field);
  if (std::isinf(range_.low)) range_.low = own.low;
  if (std::isinf(range_.high)) range_.high = own.high;
}

void FieldBounds::admit(const DiffusionSystem& system) {
  range_ = range_.with(model_->driven_range(system.time()))
               .with(range_of(system.fixed_values(), system.constraints().conditions()));
}

double FieldBounds::excess(const Vector<double>& field, const Vector<double>& past) const {
  if (is_idle()) return 0;
  Interval own = range_of(field);
  // What a solve leaves is no excess. In time it solves for the change, which is within the range.
  const double noise = (past.empty() ? 2e-5 : 1e-13) * own.greatest_size();
  const double beyond = std::max(range_.low - own.low, own.high - range_.high);
  if (beyond <= noise) return 0;
  if (std::isfinite(range_.low)) own = own.with(range_.low);
  if (std::isfinite(range_.high)) own = own.with(range_.high);
  return beyond / own.width();
}

void FieldBounds::enforce(const DiffusionSystem& system, Vector<double>& field) const {
  if (is_idle()) return;
  const Interval own = range_of(field);
  if (range_.has(own.low) && range_.has(own.high)) return;
  Vector<double> cut(field.layout());
  Vector<double> room(field.layout());
  for_each_row(*field.layout(), [&](int p) {
    return ClipToBounds{system.constraints().conditions()[p], range_, field[p], cut[p], room[p]};
  });
  if (system.capacity().empty()) return;

  const BodyRows rows(*model_, *space_);
  const std::vector<BodySum> lost = rows.sums(cut, system.capacity());
  const std::vector<BodySum> spare = rows.sums(room, system.capacity());
  std::vector<double> shares(lost.size());
  for (std::size_t b = 0; b < shares.size(); ++b) {
    if (spare[b].sum > 0) shares[b] = std::clamp(lost[b].sum / spare[b].sum, -1.0, 1.0);
  }
  rows.add(shares, room, field);
}

}  // namespace yoke
