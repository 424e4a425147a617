#pragma once

#include "yoke/stencil/target/coarse_solve.hpp"

// Runs kernels on a CPU's threads.
namespace yoke::stencil {

/// The fields of a step, in the buffers of a machine.
struct Fields {
  const Step& step;
  void* const* buffers;

  template <class T>
  [[nodiscard]] T* at(int number) const {
    const Field& field = step.fields[number];
    return reinterpret_cast<T*>(static_cast<char*>(buffers[field.buffer]) + field.offset);
  }
};

/// The axis along which a CPU's threads share a box.
inline int outer_axis(const Box& box) {
  return box.count(2) >= 16 ? 2 : (box.count(1) >= 16 ? 1 : 0);
}

/// It does not depend on the threads, so that neither do sums.
inline int slab_count(const Box& box) {
  const int worthwhile = box.size() / 8192 + 1;
  const int most = box.count(outer_axis(box)) < 512 ? box.count(outer_axis(box)) : 512;
  return worthwhile < most ? worthwhile : most;
}

inline Box slab_of(Box box, int number, int slabs) {
  const int axis = outer_axis(box);
  const long long count = box.count(axis);
  box.last[axis] = box.first[axis] + static_cast<int>(count * (number + 1) / slabs) - 1;
  box.first[axis] += static_cast<int>(count * number / slabs);
  return box;
}

/// Colour by colour in each plane, since a processor fetches ahead only where memory is read in
/// order.
template <class Visit>
STENCIL_KERNEL void for_each_line(const Box& box, int colour, Visit&& visit) {
  for (int k = box.first[2]; k <= box.last[2]; ++k) {
    for (int n = 0; n < colour_count(colour); ++n) {
      for (int j = box.first[1]; j <= box.last[1]; ++j)
        visit(line_of(box, first_colour(colour) + n, j, k));
    }
  }
}

// The copy of the step tells the compiler that no store changes it.
template <class Body, class... Pointers>
__attribute__((noinline, flatten)) void sweep_box(const Step step, const Box box,
                                                  Pointers... fields) {
  const Body body{step, fields...};
  for_each_line(box, step.colour, [&](const Line line) {
    // A function, since the compiler would keep the loop's own structs in memory.
    const auto visit = [&](int m) { body(line.at(m)); };
#pragma omp simd
    for (int m = line.begin; m < line.end; ++m) visit(m);
  });
}

/// Each place along a lane has its own sums, so that no line ends in adding across a vector.
template <class Body, class... Pointers>
__attribute__((noinline, flatten)) Sums sum_box(const Step step, const Box box,
                                                Pointers... fields) {
  constexpr int width = 128;
  const Body body{step, fields...};
  double plain[width] = {}, scaled[width] = {}, values[width] = {};
  for_each_line(box, step.colour, [&](const Line line) {
    for (int first = line.begin; first < line.end; first += width) {
      const auto add = [&](int n) {
        const Sums terms = body(line.at(first + n));
        plain[n] += terms.plain, scaled[n] += terms.scaled, values[n] += terms.values;
      };
      const int count = least(width, line.end - first);
#pragma omp simd
      for (int n = 0; n < count; ++n) add(n);
    }
  });
  Sums sums{};
  for (int n = 0; n < width; ++n) sums += {plain[n], scaled[n], values[n]};
  return sums;
}

template <class Body, class... Pointers>
void sweep(const Step& step, int threads, Pointers... fields) {
  const int slabs = slab_count(step.box);
  if (threads == 1 || slabs == 1) {
    for (int slab = 0; slab < slabs; ++slab)
      sweep_box<Body>(step, slab_of(step.box, slab, slabs), fields...);
    return;
  }
#pragma omp parallel for schedule(static) num_threads(threads)
  for (int slab = 0; slab < slabs; ++slab) {
    sweep_box<Body>(step, slab_of(step.box, slab, slabs), fields...);
  }
}

template <class Body, class... Pointers>
void reduce(const Step& step, int threads, Sums* sums, Pointers... fields) {
  const int slabs = slab_count(step.box);
#pragma omp parallel for schedule(static) num_threads(threads) if (slabs > 1)
  for (int slab = 0; slab < slabs; ++slab) {
    const Sums own = sum_box<Body>(step, slab_of(step.box, slab, slabs), fields...);
    leave_sums(OneThread{}, own, slab, slabs, sums);
  }
}

void launch(const Step& step, void* const* buffers, int threads);

/// Consecutive steps on one level that go through memory once: each follows the one before by a few
/// planes, which are then still in the cache. The results are those of separate sweeps.
class Wavefront {
 public:
  Wavefront(const Step* steps, int count) : steps_(steps), grid_(fine_grid(steps[0])) {
    if (axes == 1 || grid_.size < least_points) return;
    for (; length_ < count && length_ < longest && joins(steps[length_]); ++length_) {
      // Prolongation also writes the plane after its own.
      const int extra = length_ > 0 && steps[length_ - 1].kernel == Kernel::prolong_halved ? 1 : 0;
      lags_[length_] = length_ == 0 ? 0 : lags_[length_ - 1] + grid_.ghosts[axis] + extra;
    }
  }

  /// Returns how many steps it has run, which is none if that would not pay.
  int run(void* const* buffers, int threads) const {
    const int planes = grid_.cells[axis] + 1;
    if (length_ < 2 || planes / threads < 2 * (lags_[length_ - 1] + grid_.ghosts[axis] + 1))
      return 0;
    const int stride = least_stretch / (grid_.size / planes) + 1;
    const auto seam = [&](int part) { return static_cast<int>(1LL * planes * part / threads); };
#pragma omp parallel num_threads(threads)
    {
      // Each thread does what needs nothing of its neighbours, and then one of the gaps between.
#pragma omp for schedule(static)
      for (int part = 0; part < threads; ++part) {
        const int low = seam(part), high = seam(part + 1);
        for (int front = low; front < high + lags_[length_ - 1]; front += stride) {
          for (int n = 0; n < length_; ++n) {
            const int begin = greatest(front - lags_[n], part > 0 ? low + lags_[n] : low);
            const int end = part + 1 < threads ? high - lags_[n] : high;
            run_planes(n, begin, least(front + stride - lags_[n], end), buffers);
          }
        }
      }
#pragma omp for schedule(static) nowait
      for (int part = 1; part < threads; ++part) {
        for (int n = 0; n < length_; ++n) {
          run_planes(n, seam(part) - lags_[n], seam(part) + lags_[n], buffers);
        }
      }
    }
    return length_;
  }

 private:
  static constexpr int axis = axes - 1;
  static constexpr int longest = 8;
  static constexpr int least_points = 1 << 17;
  static constexpr int least_stretch = 1 << 13;

  static bool is_transfer(const Step& step) {
    return step.kernel == Kernel::restrict_halved || step.kernel == Kernel::prolong_halved;
  }

  static const Grid& fine_grid(const Step& step) {
    return is_transfer(step) ? step.other : step.grid;
  }

  [[nodiscard]] bool joins(const Step& step) const {
    const bool is_local = step.kernel <= Kernel::residual || step.kernel == Kernel::combine;
    return (is_local || is_transfer(step)) &&
           fine_grid(step).unknowns().size() == grid_.unknowns().size();
  }

  void run_planes(int number, int begin, int end, void* const* buffers) const {
    Step step = steps_[number];
    if (begin >= end) return;
    if (is_transfer(step)) begin = (begin + 1) / 2, end = (end + 1) / 2;
    step.box.first[axis] = greatest(step.box.first[axis], begin);
    step.box.last[axis] = least(step.box.last[axis], end - 1);
    if (step.box.count(axis) > 0) launch(step, buffers, 1);
  }

  const Step* steps_;
  const Grid& grid_;
  int length_ = 0;
  int lags_[longest] = {};
};

inline void run_on_threads(const Step* steps, int count, void* const* buffers, int threads) {
  for (int n = 0; n < count;) {
    const int fused = Wavefront(steps + n, count - n).run(buffers, threads);
    if (fused == 0) launch(steps[n], buffers, threads);
    n += greatest(fused, 1);
  }
}

}  // namespace yoke::stencil
