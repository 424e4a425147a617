#pragma once

#include <cstdint>

#include "yoke/core/portable.hpp"
#include "yoke/expr/operation.hpp"

namespace yoke {

/// Where an instruction finds its operand.
enum class Operand : std::uint8_t { x, y, z, t, number, stack };

/// Combines the value so far with an operand, so that `sin(2*x)` takes three and no stack.
struct Instruction {
  Operation operation = Operation::stop;
  Operand operand = Operand::number;
  bool operand_is_left = false;
  std::int32_t skipped = 0;  // The instructions that a skip passes over.
  double number = 0;
};

/// The deeper side of an operation goes first, so n operations need at most log2(n) places.
inline constexpr int program_stack_size = 16;

/// Runs up to the first `stop`, so programs may be laid end to end.
YOKE_KERNEL double evaluate(const Instruction* program, double x, double y, double z, double t) {
  double stack[program_stack_size];
  int depth = 0;
  double value = 0;
  for (;; ++program) {
    const Instruction instruction = *program;
    double operand = instruction.number;
    if (instruction.operand == Operand::stack) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): a push has come before.
      operand = stack[--depth];
    } else if (instruction.operand != Operand::number) {
      const double first = instruction.operand == Operand::x ? x : y;
      const double last = instruction.operand == Operand::z ? z : t;
      operand = instruction.operand <= Operand::y ? first : last;
    }

    if (instruction.operation >= Operation::add) {
      const bool swaps = instruction.operand_is_left;
      value = result_of(instruction.operation, swaps ? operand : value, swaps ? value : operand);
    } else if (instruction.operation == Operation::load) {
      value = operand;
    } else if (instruction.operation == Operation::push) {
      stack[depth++] = value;
      value = operand;
    } else if (instruction.operation == Operation::stop) {
      return value;
    } else if (instruction.operation == Operation::skip || value == 0) {
      program += instruction.skipped;
    }
  }
}

}  // namespace yoke
