#pragma once

#include <string_view>

#include "yoke/staging/problem.hpp"

namespace yoke::bench {

/// A system stored in blocks. `euler:N` is the first step of examples/euler on N x N x N/4 nodes,
/// whose blocks are 5x5. Any other workload lends its pattern to random blocks of `block_size`,
/// with a dominant diagonal. Throws InputError.
Problem make_block_problem(std::string_view workload, int block_size);

}  // namespace yoke::bench
