#pragma once

#include <vector>

#include "yoke/parts/layout.hpp"

namespace yoke {

/// One value for each row of a layout. In each part, an exchange puts ghost values behind them.
template <class T>
class Vector {
 public:
  Vector() = default;
  explicit Vector(LayoutPtr layout) : layout_(std::move(layout)) {
    for (int p = 0; p < layout_->parts(); ++p) {
      parts_.emplace_back(layout_->device(p),
                          std::size_t(layout_->rows(p)) + layout_->ghost_room(p));
    }
  }
  /// Uploads the values of this rank's rows.
  Vector(LayoutPtr layout, const T* values) : Vector(std::move(layout)) { from_host(values); }

  [[nodiscard]] bool empty() const { return layout_ == nullptr; }
  [[nodiscard]] const LayoutPtr& layout() const { return layout_; }

  /// A part's values on its device; null for an empty vector. An exchange may move them.
  T* operator[](int part) { return empty() ? nullptr : parts_[part].data(); }
  const T* operator[](int part) const { return empty() ? nullptr : parts_[part].data(); }

  /// Ghosts are a cache of other parts' values, so a constant vector has them too.
  T* ghosts(int part, std::size_t count) const {
    const std::size_t own = layout_->rows(part);
    if (parts_[part].size() < own + count) {
      Buffer<T> longer(layout_->device(part), own + count);
      copy_values(layout_->device(part), longer.data(), parts_[part].data(), own);
      parts_[part] = std::move(longer);
    }
    return parts_[part].data() + own;
  }

  // These move the values of this rank's rows.
  void from_host(const T* values) {
    for (int p = 0; p < layout_->parts(); ++p) {
      write_values(layout_->device(p), (*this)[p], values + offset(p), layout_->rows(p));
    }
  }
  void to_host(T* values) const {
    for (int p = 0; p < layout_->parts(); ++p) {
      layout_->device(p).copy_to_host(values + offset(p), (*this)[p], sizeof(T) * layout_->rows(p));
    }
  }
  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> values(layout_->rank_rows());
    to_host(values.data());
    return values;
  }

 private:
  [[nodiscard]] GlobalIndex offset(int part) const {
    return layout_->first(part) - layout_->first(0);
  }

  LayoutPtr layout_;
  mutable std::vector<Buffer<T>> parts_;
};

}  // namespace yoke
