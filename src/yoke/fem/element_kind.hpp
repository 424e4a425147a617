#pragma once

namespace yoke {

enum class ElementKind { linear, quadratic, nonconforming, edge };

}  // namespace yoke
