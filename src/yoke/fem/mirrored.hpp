#pragma once

#include <map>
#include <vector>

#include "yoke/device/buffer.hpp"
#include "yoke/mesh/lattice.hpp"

namespace yoke {

/// A table that is made on the host, and copied to each device that asks for it. It must not change
/// after that, nor outlive those devices.
template <class T>
class Mirrored : public std::vector<T> {
 public:
  using std::vector<T>::vector;

  [[nodiscard]] const T* on(Device& device) const {
    if (device.kind() == DeviceKind::cpu) return this->data();
    return copies_.try_emplace(&device, device, std::span<const T>(*this)).first->second.data();
  }

 private:
  mutable std::map<const Device*, Buffer<T>> copies_;
};

/// An array for each shape, as kernels see them.
template <class T>
struct ByShape {
  const T* values;
  const Index* starts;

  YOKE_KERNEL const T* operator[](CellShape shape) const {
    return values + starts[static_cast<int>(shape)];
  }
  [[nodiscard]] YOKE_KERNEL Index size(CellShape shape) const {
    return starts[static_cast<int>(shape) + 1] - starts[static_cast<int>(shape)];
  }
};

template <class T>
class ShapeArrays {
 public:
  /// For each shape in turn.
  void add(const std::vector<T>& array) {
    values_.insert(values_.end(), array.begin(), array.end());
    starts_.push_back(static_cast<Index>(values_.size()));
  }
  [[nodiscard]] Index size(CellShape shape) const {
    return ByShape<T>{nullptr, starts_.data()}.size(shape);
  }
  [[nodiscard]] ByShape<T> on(Device& device) const {
    return {values_.on(device), starts_.on(device)};
  }

 private:
  Mirrored<T> values_;
  Mirrored<Index> starts_ = Mirrored<Index>(1, 0);
};

}  // namespace yoke
