#pragma once

#include <optional>

#include "yoke/methods/relax/staged_kernels.hpp"
#include "yoke/sparse/operator.hpp"

namespace yoke {

/// A numbering of the rows in which no two coupled ones share a stage: colours, or levels.
struct Stages {
  const Vector<Index>& of_row;
  int count;
};

/// A matrix of square blocks in the form D (L + I + U), stored so that each stage is one stream
/// through memory, with the two vectors that sweeps and substitutions work on. Its pattern is
/// fixed, and its user writes the values.
class StagedMatrix {
 public:
  enum class Purpose {
    sweeps,  // Rows reach other parts, and those of a stage are in reverse Cuthill-McKee order.
    factors  // Rows stay within their part, and their columns ascend.
  };
  /// Collective. `pattern` is that of `a`, or a larger one.
  StagedMatrix(const Matrix<double>& a, const Pattern& pattern, Stages stages, Purpose purpose,
               bool in_single);

  [[nodiscard]] int stages() const { return stages_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Index blocks(int part) const {
    return static_cast<Index>(parts_[part].source_of.size());
  }
  /// The place of a stage's first row, which is also the end of the stage before.
  [[nodiscard]] Index start(int part, int stage) const { return parts_[part].starts[2 * stage]; }

  /// Calls work(StagedView).
  template <class Work>
  void with_view(int part, const Work& work) const {
    const Part& own = parts_[part];
    const auto view = [&]<class Stored>(const Buffer<Stored>& values) {
      return StagedView<Stored>{own.row_at.data(),    own.bounds.data(),
                                own.column_of.data(), own.source_of.data(),
                                values.data(),        {own.inverses.data(), size_}};
    };
    in_single_ ? work(view(own.singles)) : work(view(own.doubles));
  }

  /// The inner right-hand side becomes D^-1 b.
  template <class T>
  void load_rhs(const Vector<T>& b);
  template <class T>
  void load_x(const Vector<T>& x);
  template <class T>
  void store_x(Vector<T>& x) const;

  /// What a stage does to its rows of the inner x.
  enum class Step {
    from_zero,  // x = omega (rhs - L x)
    whole,      // x += omega (rhs - (L + I + U) x)
    back        // x -= U x
  };
  void relax(int stage, Step step, double omega = 1);

 private:
  struct Part {
    std::vector<Index> starts;  // Of each stage's boundary, and of its interior.
    std::vector<Index>
        ghost_starts;  // Of each stage's in x. They arrive before the first of these.
    Buffer<Index> row_at;
    Buffer<Index> bounds;
    Buffer<Index> column_of;
    Buffer<Index> source_of;
    Buffer<float> singles;
    Buffer<double> doubles;
    Buffer<double> inverses;
  };

  void order_rows(const Pattern& pattern, int p, const Index* stage_of, Purpose purpose,
                  Index* place_of);
  void renumber_ghosts(const Exchange& given, const Vector<Index>& stage_of,
                       const Vector<Index>& place_of);
  void keep_ghosts(int stage, Exchange::Messages messages);
  void lay_out_rows(int p, SplitSides split, Purpose purpose);
  void relax_rows(int p, RowRange range, bool runs_back, Step step, double omega);

  LayoutPtr nodes_;
  int size_;
  int stages_;
  bool in_single_;
  std::vector<Part> parts_;
  std::vector<Exchange> ghosts_;  // For each stage, unless rows stay within their part.
  std::optional<int> unsent_stage_;
  Vector<double> rhs_;
  Vector<double> x_;
};

}  // namespace yoke
