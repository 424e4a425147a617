#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace yoke::bench {

/// The same bits as NumPy's `default_rng(seed).uniform(low, high, count)`.
std::vector<double> uniform_numbers(std::uint32_t seed, double low, double high, std::size_t count);

}  // namespace yoke::bench
