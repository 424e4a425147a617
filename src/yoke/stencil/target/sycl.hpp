#pragma once

#include "yoke/stencil/printed/small_levels.hpp"
#include "yoke/stencil/target/sycl_machine.hpp"

// Turns kernels into SYCL's command groups.
namespace yoke::stencil {

/// An accessor to one of a step's fields, which only reads if T is const.
template <class T>
class Access {
 public:
  Access(const Step& step, int number, Context& context, sycl::handler& handler)
      : bytes_(context.buffers[step.fields[number].buffer], handler),
        offset_(step.fields[number].offset) {}

  [[nodiscard]] T* get() const { return reinterpret_cast<T*>(&bytes_[0] + offset_); }

 private:
  static constexpr auto mode =
      std::is_const_v<T> ? sycl::access_mode::read : sycl::access_mode::read_write;

  sycl::accessor<char, 1, mode> bytes_;
  long long offset_;
};

/// The work-items of one work-group.
struct Group {
  sycl::group<3> group;

  [[nodiscard]] int rank() const { return static_cast<int>(group.get_local_linear_id()); }
  [[nodiscard]] int size() const { return static_cast<int>(group.get_local_linear_range()); }
  void wait() const { sycl::group_barrier(group); }
  [[nodiscard]] double sum(double value) const {
    return sycl::reduce_over_group(group, value, sycl::plus<>());
  }
};

/// SYCL counts its dimensions from the slowest.
inline sycl::nd_range<3> range_of(const Blocks& blocks) {
  const sycl::range<3> local(1, blocks.threads[1], blocks.threads[0]);
  return {local * sycl::range<3>(blocks.groups[2], blocks.groups[1], blocks.groups[0]), local};
}

inline Thread thread_of(const sycl::nd_item<3>& item) {
  const auto place = [&](int axis) { return static_cast<int>(item.get_global_id(2 - axis)); };
  const auto count = [&](int axis) { return static_cast<int>(item.get_global_range(2 - axis)); };
  return {{place(0), place(1), place(2)}, {count(0), count(1), count(2)}};
}

/// A CPU makes vectors of work-items that have no loops, so there each has one point, and a group
/// has a tile of one colour of one plane.
inline sycl::nd_range<3> tiles_of(const Step& step) {
  constexpr int tile = 4096;
  const auto rounded_up = [](int count, int unit) { return (count + unit - 1) / unit * unit; };
  const auto even_share = [](int count, int most) {
    return (count - 1) / ((count - 1) / most + 1) + 1;
  };
  const int length = step.box.last[0] / colours + 1;
  const int width = rounded_up(even_share(length, tile), 16);
  const int height = even_share(step.box.count(1), tile / width);
  return {sycl::range<3>(step.box.count(2) * colour_count(step.colour),
                         rounded_up(step.box.count(1), height), rounded_up(length, width)),
          sycl::range<3>(1, height, width)};
}

template <class Visit>
STENCIL_KERNEL void visit_in_tile(const Step& step, const sycl::nd_item<3>& item, Visit&& visit) {
  const auto layer = static_cast<unsigned>(item.get_group(0));
  const int j = step.box.first[1] + static_cast<int>(item.get_global_id(1));
  const int m = static_cast<int>(item.get_global_id(2));
  const bool is_all = step.colour == all_colours;
  const Line line = line_of(step.box, is_all ? layer % colours : step.colour, j,
                            step.box.first[2] + (is_all ? layer / colours : layer));
  const bool is_inside = j <= step.box.last[1] && line.has(m);
  // A whole vector needs no mask, which halves the time on AMD's CPUs. The fence costs nothing, and
  // keeps the compiler from merging the two branches again.
  if (sycl::all_of_group(item.get_sub_group(), is_inside)) {
    visit(line.at(m));
    sycl::atomic_fence(sycl::memory_order::relaxed, sycl::memory_scope::work_item);
  } else if (is_inside) {
    visit(line.at(m));
  }
}

/// Gives `work` each work-item, and a function that visits its points.
template <class Work>
void for_each_item(const Step& step, const Context& context, sycl::handler& handler, Work work) {
  if (context.is_cpu) {
    return handler.parallel_for(tiles_of(step), [=](sycl::nd_item<3> item) {
      work(step, item, [&](const auto& visit) { visit_in_tile(step, item, visit); });
    });
  }
  handler.parallel_for(range_of(blocks_of(step, colours)), [=](sycl::nd_item<3> item) {
    work(step, item, [&](const auto& visit) {
      visit_by_thread(step.box, step.colour, thread_of(item), visit);
    });
  });
}

template <class Body, class... Fields>
void sweep(const Step& step, const Context& context, sycl::handler& handler, Fields... fields) {
  for_each_item(step, context, handler,
                [=](const Step& own, const auto&, const auto& visit_points) {
                  visit_points(Body{own, fields.get()...});
                });
}

template <class Body, class... Fields>
void reduce(const Step& step, const Context& context, sycl::handler& handler, Access<Sums> sums,
            Fields... fields) {
  for_each_item(step, context, handler,
                [=](const Step& own, const auto& item, const auto& visit_points) {
                  const Body body{own, fields.get()...};
                  Sums terms{};
                  visit_points([&](Point p) { terms += body(p); });
                  const sycl::group<3> group = item.get_group();
                  leave_sums(Group{group}, terms, group.get_group_linear_id(),
                             group.get_group_linear_range(), sums.get());
                });
}

template <template <class> class Body, class... Fields>
void in_one_team(const Step& step, const Context& context, sycl::handler& handler,
                 Fields... fields) {
  if (context.is_cpu) {
    return handler.single_task([=] { Body<OneThread>{OneThread{}, step, fields.get()...}(); });
  }
  handler.parallel_for(range_of({{1, 1, 1}, {block_threads, 1}}), [=](sycl::nd_item<3> item) {
    Body<Group>{Group{item.get_group()}, step, fields.get()...}();
  });
}

}  // namespace yoke::stencil
