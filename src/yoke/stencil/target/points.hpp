#pragma once

#include "yoke/stencil/printed/shape.hpp"

// Points, and the ways in which threads visit them.
namespace yoke::stencil {

/// The corner (i, j, k), which is the m-th of its lane.
struct Point {
  int m, lane, j, k;

  [[nodiscard]] STENCIL_KERNEL int i() const { return colours * m + lane; }
};

/// Only m changes along a lane, so that a loop over it reads adjacent values.
STENCIL_KERNEL int index_of(const Grid& grid, Point p, int di = 0, int dj = 0, int dk = 0) {
  return grid.index(p.lane + di, p.j + dj, p.k + dk, colours) + p.m;
}

/// A field as a stencil sees it from one point.
template <class T>
struct Around {
  const Grid& grid;
  const T* values;
  Point p;

  STENCIL_KERNEL T operator()(int di, int dj, int dk) const {
    return values[index_of(grid, p, di, dj, dk)];
  }
};

/// The points of one lane of one row that lie in a box.
struct Line {
  int lane, j, k;
  int begin, end;
};

/// The lane of row (j, k) that has a colour.
STENCIL_KERNEL int lane_with(int colour, int j, int k) {
  const unsigned shift = (colours - colour_step_y) * j + (colours - colour_step_z) * k;
  return static_cast<int>((colour + shift) % colours);
}

STENCIL_KERNEL int lines_in_plane(const Box& box, int colour) {
  return box.count(1) * (colour == all_colours ? colours : 1);
}

STENCIL_KERNEL Line line_of(const Box& box, int colour, int number, int k) {
  const int j = box.first[1] + (colour == all_colours ? number / colours : number);
  const int lane = colour == all_colours ? number % colours : lane_with(colour, j, k);
  return {lane, j, k, (box.first[0] - lane + colours - 1) / colours,
          (box.last[0] - lane + colours) / colours};
}

/// The axis along which a CPU's threads share a box.
STENCIL_KERNEL int outer_axis(const Box& box) {
  return box.count(2) >= 16 ? 2 : (box.count(1) >= 16 ? 1 : 0);
}

/// It does not depend on the threads, so that neither do sums.
STENCIL_KERNEL int slab_count(const Box& box) {
  const int worthwhile = box.size() / 8192 + 1;
  const int most = box.count(outer_axis(box)) < 512 ? box.count(outer_axis(box)) : 512;
  return worthwhile < most ? worthwhile : most;
}

STENCIL_KERNEL Box slab_of(Box box, int number, int slabs) {
  const int axis = outer_axis(box);
  const long long count = box.count(axis);
  box.last[axis] = box.first[axis] + static_cast<int>(count * (number + 1) / slabs) - 1;
  box.first[axis] += static_cast<int>(count * number / slabs);
  return box;
}

/// A GPU's thread: its place among all along a lane and across lines, and its group of planes.
struct Thread {
  int place[3];
  int count[3];
};

template <class Visit>
STENCIL_KERNEL void visit_by_thread(const Box& box, int colour, Thread thread, Visit&& visit) {
  const int depth = (box.count(2) + thread.count[2] - 1) / thread.count[2];
  const int first = box.first[2] + thread.place[2] * depth;
  for (int number = thread.place[1]; number < lines_in_plane(box, colour);
       number += thread.count[1]) {
    for (int m = thread.place[0]; m <= box.last[0] / colours; m += thread.count[0]) {
      for (int k = first; k < first + depth && k <= box.last[2]; ++k) {
        const Line line = line_of(box, colour, number, k);
        if (m >= line.begin && m < line.end) visit(Point{m, line.lane, line.j, k});
      }
    }
  }
}

/// A team is one group of threads, with a `rank` and a `size`, that can `wait` and `sum`.
/// All its threads have finished on return.
template <class Team, class Visit>
STENCIL_KERNEL void visit_by_team(const Team& team, const Box& box, int colour, Visit&& visit) {
  const int lines = lines_in_plane(box, colour);
  const int width = team.size() == 1 ? 1 : 8;
  for (int number = team.rank() / width; number < lines * box.count(2);
       number += team.size() / width) {
    const Line line = line_of(box, colour, number % lines, box.first[2] + number / lines);
    for (int m = line.begin + team.rank() % width; m < line.end; m += width) {
      visit(Point{m, line.lane, line.j, line.k});
    }
  }
  team.wait();
}

/// The team of a CPU, on which a small level is not worth waking other threads.
struct OneThread {
  [[nodiscard]] STENCIL_KERNEL int rank() const { return 0; }
  [[nodiscard]] STENCIL_KERNEL int size() const { return 1; }
  STENCIL_KERNEL void wait() const {}
  [[nodiscard]] STENCIL_KERNEL double sum(double value) const { return value; }
};

}  // namespace yoke::stencil
