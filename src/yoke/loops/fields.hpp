#pragma once

#include <string>

#include "yoke/loops/mapped_mesh.hpp"

namespace yoke {

/// A value of any type is some words.
using Word = std::uint32_t;

struct FieldKind {
  std::string name;
  loops::detail::Items items;
  loops::detail::Scalar scalar;
  int components;

  [[nodiscard]] int words() const {
    return components * (scalar == loops::detail::Scalar::float64 ? 2 : 1);
  }
};

/// With room for ghosts, and no defined content.
Vector<Word> words_on(const Exchange& rows, int width);

/// A field on the devices. `users` are the user's numbers of its rows. All of it is collective.
struct DeviceField : FieldKind {
  /// It starts at zero.
  DeviceField(FieldKind kind, const Exchange& rows);

  void set(const Exchange& rows, std::span<const Index> users, const void* whole);
  /// Only the first rank's `whole` is written.
  void get(std::span<const Index> users, Device& cpu, void* whole) const;
  [[nodiscard]] Vector<Word> moved_to(const Exchange& rows) const;

  Vector<Word> values;
};

}  // namespace yoke
