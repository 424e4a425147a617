#pragma once

namespace yoke {

enum class ElementKind { linear, quadratic, nonconforming };

}  // namespace yoke
