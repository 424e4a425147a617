#pragma once

#include "yoke/stencil/printed/shape.hpp"

// Points, and the ways in which threads visit them.
namespace yoke::stencil {

STENCIL_KERNEL int colour_of(int i, int j, int k) {
  return Colouring{colours, colour_step_y, colour_step_z}.of(i, j, k);
}

STENCIL_KERNEL int index_of(const Grid& grid, int i, int j, int k) {
  return grid.index(i, j, k, colour_of(i, j, k), colours);
}

/// The corner (i, j, k). A lane is the points of a row that have one colour, and this is its m-th.
struct Point {
  int m, lane, j, k, colour;

  [[nodiscard]] STENCIL_KERNEL int i() const { return colours * m + lane; }
};

/// Only m changes along a lane, so that a loop over it reads adjacent values.
STENCIL_KERNEL int index_of(const Grid& grid, Point p, int di = 0, int dj = 0, int dk = 0) {
  return grid.index(p.lane + di, p.j + dj, p.k + dk, colour_of(p.colour + di, dj, dk), colours) +
         p.m;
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

/// The points of one lane that lie in a box.
struct Line {
  int lane, j, k, colour;
  int begin, end;

  [[nodiscard]] STENCIL_KERNEL bool has(int m) const { return m >= begin && m < end; }
  [[nodiscard]] STENCIL_KERNEL Point at(int m) const { return {m, lane, j, k, colour}; }
};

/// How many colours a step visits, and the first of them.
STENCIL_KERNEL int colour_count(int colour) { return colour == all_colours ? colours : 1; }
STENCIL_KERNEL int first_colour(int colour) { return colour == all_colours ? 0 : colour; }

STENCIL_KERNEL Line line_of(const Box& box, int colour, int j, int k) {
  const int lane = colour_of(colour + colours - colour_of(0, j, k), 0, 0);
  const auto first_from = [&](int i) {
    return static_cast<int>(static_cast<unsigned>(i - lane + colours - 1) / colours);
  };
  return {lane, j, k, colour, first_from(box.first[0]), first_from(box.last[0] + 1)};
}

/// The lines of a plane are numbered row by row, so that a GPU's neighbouring threads share reads.
STENCIL_KERNEL Line numbered_line(const Box& box, int colour, unsigned number, int k) {
  return colour == all_colours ? line_of(box, number % colours, box.first[1] + number / colours, k)
                               : line_of(box, colour, box.first[1] + number, k);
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
  for (int number = thread.place[1]; number < box.count(1) * colour_count(colour);
       number += thread.count[1]) {
    for (int m = thread.place[0]; m <= box.last[0] / colours; m += thread.count[0]) {
      for (int k = first; k < first + depth && k <= box.last[2]; ++k) {
        const Line line = numbered_line(box, colour, number, k);
        if (line.has(m)) visit(line.at(m));
      }
    }
  }
}

/// A team is one group of threads, with a `rank` and a `size`, that can `wait` and `sum`.
/// All its threads have finished on return.
template <class Team, class Visit>
STENCIL_KERNEL void visit_by_team(const Team& team, const Box& box, int colour, Visit&& visit) {
  const int lines = box.count(1) * colour_count(colour);
  const int width = team.size() == 1 ? 1 : 8;
  for (int number = team.rank() / width; number < lines * box.count(2);
       number += team.size() / width) {
    const Line line = numbered_line(box, colour, number % lines, box.first[2] + number / lines);
    for (int m = line.begin + team.rank() % width; m < line.end; m += width) {
      visit(line.at(m));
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
