#pragma once

namespace yoke {

enum class ElementKind { linear, quadratic, nonconforming, edge };

inline bool is_continuous(ElementKind kind) {
  return kind == ElementKind::linear || kind == ElementKind::quadratic;
}

}  // namespace yoke
