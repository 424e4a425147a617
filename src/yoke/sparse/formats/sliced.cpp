#include "yoke/sparse/formats/sliced.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "yoke/parts/vector_kernels.hpp"
#include "yoke/sparse/formats/sliced_kernels.hpp"
#include "yoke/sparse/formats/sliced_simd.hpp"

namespace yoke {
namespace {

// A few very long rows pad their slices so much that compressed rows are the faster.
constexpr std::size_t most_slots_per_entry = 3;
constexpr std::size_t harmless_slots = 1 << 16;
constexpr std::size_t least_prefetched_bands = 1 << 18;

/// Long rows get several slots on a GPU, and so do the rows of a matrix too small to fill it.
template <class T>
int slots_per_row(const Matrix<T>& matrix, int part) {
  if (matrix.device(part).kind() == DeviceKind::cpu) return 1;
  const MatrixView<T> a = matrix[part];
  const bool scattered = a.columns > 2 * a.rows;  // As in a restriction.
  int slots = matrix.lanes(scattered ? 16 : 32);
  while (slots < matrix.lanes(4) && GlobalIndex{a.rows} * slots < (scattered ? 1000000 : 500000))
    slots *= 2;
  return slots;
}

template <class Entries>
class SlicedOperator final : public StoredOperator<typename Entries::Number> {
 public:
  using T = typename Entries::Number;

  /// Values are stored times `scale`. So is `diagonal`, which if given replaces the matrix's own.
  SlicedOperator(const Matrix<T>& matrix, T scale, Vector<T> diagonal)
      : StoredOperator<T>(*matrix.pattern()), scale_(scale), diagonal_(std::move(diagonal)) {
    parts_ = one_for_each_part(*matrix.rows(), [&](int p) { return pack(matrix, p); });
    for (const std::optional<Part>& part : parts_) {
      if (!part) unsliced_ = matrix;
    }
  }

 private:
  static constexpr int width = Entries::width;
  static constexpr bool is_half = std::is_same_v<Entries, HalfEntries>;

  struct Part {
    int shift = 0;
    bool prefetches = false;
    Buffer<Index> starts;
    Buffer<Index> wide_starts;
    Buffer<Index> bases;
    Buffer<std::uint16_t> high_steps;
    Buffer<std::conditional_t<is_half, std::uint32_t, T>> values;
    Buffer<std::uint16_t> steps;

    [[nodiscard]] SliceIndex index() const {
      return {shift, starts.data(), wide_starts.data(), bases.data(), high_steps.data()};
    }
    [[nodiscard]] Entries entries() const {
      if constexpr (is_half) {
        return {values.data()};
      } else {
        return {values.data(), steps.data()};
      }
    }
  };

  std::optional<Part> pack(const Matrix<T>& matrix, int p) const {
    Device& device = matrix.device(p);
    Part part;
    part.shift = std::countr_zero(static_cast<unsigned>(slots_per_row(matrix, p)));
    const SlotSource<T, width> source{matrix[p], part.shift, !diagonal_.empty()};
    const Index slices = divide_up(source.a.rows, slice_slots >> part.shift);

    part.starts = Buffer<Index>(device, slices + 1);
    launch(device, slices, CountBands<T, width>{source, part.starts.data()}, slice_slots);
    const std::size_t bands = counts_to_starts(device, part.starts);
    const std::size_t slots = bands * slice_slots * width;
    if (slots > most_slots_per_entry * source.a.entries + harmless_slots) return {};
    part.bases = Buffer<Index>(device, bands);
    part.values = {device, slots};
    if (!is_half) part.steps = {device, bands * slice_slots};
    part.wide_starts = Buffer<Index>(device, slices + 1);

    const auto fill_slices = [&] {
      launch(device, slices, FillSlices<Entries>{source, part.index(), part.entries(), scale_},
             slice_slots);
    };
    fill_slices();
    const bool may_be_wide = source.a.columns > 0x10000;
    if (!may_be_wide) launch(device, 1, Fill<Index>{part.wide_starts.data() + slices, 0});
    const std::size_t wide_bands = may_be_wide ? counts_to_starts(device, part.wide_starts) : 0;
    // Long irregular rows wait for x and not for their entries, and a small matrix stays in the
    // cache.
    const Index stored = source.a.entries - (source.skips_diagonal ? source.a.rows : 0);
    part.prefetches = bands * width > least_prefetched_bands &&
                      (slots < 1.07 * stored || stored / 4 < source.a.rows);
    part.high_steps = {device, wide_bands * slice_slots};
    if (wide_bands > 0) fill_slices();
    return part;
  }

  void multiply_rows(int p, RowRange range, const T* x, const Finish<T>& finish) override {
    Device& device = this->rows()->device(p);
    const Index rows = range.end - range.begin;
    with_row_type(finish, [&]<class Row>() {
      if (!parts_[p]) {
        return launch(device, rows, CsrProduct<T, Row>{unsliced_[p], x, finish, range.begin},
                      unsliced_.lanes());
      }
      const Part& part = *parts_[p];
      SlicedProduct<Entries, Row> kernel{part.index(), part.entries(), diagonal_[p],   x,
                                         finish,       range.begin,    part.prefetches};
      kernel.finish.product_factor /= scale_;
      if constexpr (std::is_same_v<T, float>) {
        if (device.kind() == DeviceKind::cpu && launch_simd(device, rows, kernel)) return;
      }
      launch(device, rows, kernel, 1 << part.shift);
    });
  }

  T scale_;
  Vector<T> diagonal_;
  std::vector<std::optional<Part>> parts_;
  Matrix<T> unsliced_;  // For the parts that have no slices.
};

/// The power of two that brings the largest value near the top of half precision's range.
float half_scale(double largest) {
  return std::ldexp(1.0F, 14 - std::ilogb(larger(0x1p-60, largest)));
}

double largest_value(const Matrix<float>& matrix) {
  const std::vector<double> of_parts = one_for_each_part(*matrix.rows(), [&](int p) {
    const LargestValue kernel{matrix[p].values, matrix[p].entries};
    const auto items = static_cast<Index>(divide_up<GlobalIndex>(kernel.count, kernel.each));
    return reduce_to_host(matrix.device(p), items, kernel, 32)[0];
  });
  return matrix.rows()->ranks().max(std::ranges::max(of_parts));
}

}  // namespace

template <class T>
MatrixOperatorPtr<T> make_sliced(const Matrix<T>& matrix) {
  return std::make_shared<SlicedOperator<FullEntries<T>>>(matrix, 1, Vector<T>());
}

MatrixOperatorPtr<float> make_sliced_triples(const Matrix<float>& matrix) {
  return std::make_shared<SlicedOperator<TripleEntries>>(matrix, 1, Vector<float>());
}

MatrixOperatorPtr<float> make_sliced_half(const Matrix<float>& matrix, const Vector<float>* kept) {
  if (kept == nullptr) {
    return std::make_shared<SlicedOperator<HalfEntries>>(matrix, half_scale(largest_value(matrix)),
                                                         Vector<float>());
  }
  Vector<float> diagonal(matrix.rows());
  matrix.columns()->update(*kept);
  const auto compensate = [&](float scale) {
    const auto kernel = [&](int p) {
      return CompensateDiagonal{matrix[p], (*kept)[p], scale, diagonal[p]};
    };
    return total_over_rows(*matrix.rows(), kernel, matrix.lanes())[0];
  };
  // The scale of an equilibrated matrix is known, and this pass shows whether it is one.
  float scale = half_scale(1);
  const float fitting = half_scale(compensate(scale));
  if (fitting < scale || fitting > 8 * scale) compensate(scale = fitting);
  return std::make_shared<SlicedOperator<HalfEntries>>(matrix, scale, std::move(diagonal));
}

template MatrixOperatorPtr<float> make_sliced(const Matrix<float>&);
template MatrixOperatorPtr<double> make_sliced(const Matrix<double>&);

}  // namespace yoke
