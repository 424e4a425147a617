#include "yoke/parts/scalar.hpp"

#include <stdexcept>

namespace yoke {
namespace {

void append(std::array<Scalar, 2>& to, const std::array<Scalar, 2>& more) {
  for (const Scalar& scalar : more) {
    if (scalar.empty()) continue;
    if (!to[1].empty()) throw std::logic_error("a coefficient has too many scalars");
    to[to[0].empty() ? 0 : 1] = scalar;
  }
}

}  // namespace

Scalar::Scalar(const LayoutPtr& layout, int count) : storage_(std::make_shared<Storage>()) {
  storage_->layout = layout;
  for (int p = 0; p < layout->parts(); ++p) storage_->parts.emplace_back(layout->device(p), count);
}

Scalar Scalar::at(int step) const {
  Scalar other = *this;
  other.offset_ += step;
  return other;
}

void Scalar::sum_over_parts(int count) const {
  const Layout& layout = *storage_->layout;
  if (layout.pieces() == 1) return;
  std::vector<double> sums(count);
  for (int p = 0; p < layout.parts(); ++p) {
    const std::vector<double> shares = read_values(layout.device(p), (*this)[p], count);
    for (int k = 0; k < count; ++k) sums[k] += shares[k];
  }
  layout.ranks().reduce(sums, count);
  for (int p = 0; p < layout.parts(); ++p) {
    write_values(layout.device(p), (*this)[p], sums.data(), count);
  }
}

double Scalar::to_host() const { return read_value(storage_->layout->device(0), (*this)[0]); }

Coefficient operator*(Coefficient a, const Coefficient& b) {
  a.factor_ *= b.factor_;
  append(a.above_, b.above_);
  append(a.below_, b.below_);
  return a;
}

Coefficient operator/(Coefficient a, Coefficient b) {
  b.factor_ = 1 / b.factor_;
  std::swap(b.above_, b.below_);
  return std::move(a) * b;
}

}  // namespace yoke
