#pragma once

#include <initializer_list>
#include <map>
#include <tuple>
#include <vector>

#include "yoke/stencil/runtime/machine.hpp"
#include "yoke/stencil/runtime/plan.hpp"

namespace yoke::stencil {

using Steps = std::vector<Step>;

/// Throws std::length_error if an index would not fit 32 bits.
Grid laid_out(const Domain& domain, const Plan& plan, const Counts& cells);

/// Where the rises of an axis start. Those of all axes lie end to end.
std::size_t first_rise(const Grid& grid, int axis);

Step step_of(Kernel kernel, const Grid& grid, const Box& box, std::initializer_list<Field> fields,
             double weight = 0, double keep = 0);

/// Appends the steps that fill the ghosts of a field of doubles or of the cycle's numbers.
void add_ghosts(Steps& steps, Kernel kernel, const Grid& grid, Field field,
                std::optional<Field> rises = {});

/// The levels on a machine, and the steps of a cycle through them. A linear cycle solves for a
/// correction from zero. A nonlinear one is the full approximation scheme, and improves u itself.
class Hierarchy {
 public:
  struct Level {
    Grid grid;
    bool is_small;
    Field u, f, r, data;
    Field given;  // A nonlinear level's u as it came from above.
  };

  Hierarchy(const Problem& problem, const Plan& plan, Machine& machine);

  [[nodiscard]] const Level& finest() const { return levels_.front(); }
  /// The finest level's data, in double.
  [[nodiscard]] Field exact_data() const { return exact_data_; }
  [[nodiscard]] Field rises() const { return rises_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  Field allocate(std::size_t bytes);
  Steps cycle(CycleShape shape);
  void smooth(Steps& steps, std::size_t number, int sweeps, bool is_from_zero) const;

 private:
  void place_fields(std::size_t planes);
  template <class Number>
  void write_data(const Problem& problem, std::size_t number, Field data);
  void prepare_data(const Problem& problem);
  [[nodiscard]] Field plane_of(const Level& level, std::size_t plane) const;

  void add_cycle(Steps& steps, std::size_t number, CycleShape shape, bool is_from_zero);
  void add_visit(Steps& steps, std::size_t number, CycleShape shape, bool is_from_zero);
  void descend(Steps& steps, std::size_t number) const;
  void ascend(Steps& steps, std::size_t number) const;
  void update_ghosts(Steps& steps, std::size_t number) const;
  [[nodiscard]] bool is_halved(std::size_t number) const;

  const Plan& plan_;
  Machine& machine_;
  std::size_t number_bytes_;
  std::size_t bytes_ = 0;
  std::vector<Level> levels_;
  Field small_{};  // One buffer has all the fields of the small levels.
  Field work_{};
  Field rises_{};
  Field exact_data_{};
  std::map<std::tuple<CycleShape, bool>, Step> small_cycles_;
};

}  // namespace yoke::stencil
