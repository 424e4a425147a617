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

/// On a CPU, one work-item for each slab.
inline sycl::nd_range<1> slabs_of(const Step& step) { return {slab_count(step.box), 1}; }

template <class Visit>
STENCIL_KERNEL void visit_slab(const Step& step, const sycl::nd_item<1>& item, Visit&& visit) {
  const Box box = slab_of(step.box, item.get_global_id(0), item.get_global_range(0));
  for (int k = box.first[2]; k <= box.last[2]; ++k) {
    for (int number = 0; number < lines_in_plane(box, step.colour); ++number) {
      const Line line = line_of(box, step.colour, number, k);
      for (int m = line.begin; m < line.end; ++m) visit(Point{m, line.lane, line.j, k});
    }
  }
}

template <class Body, class... Fields>
void sweep(const Step& step, Context& context, sycl::handler& handler, Fields... fields) {
  if (context.is_cpu) {
    return handler.parallel_for(slabs_of(step), [=](sycl::nd_item<1> item) {
      visit_slab(step, item, Body{step, fields.get()...});
    });
  }
  handler.parallel_for(range_of(blocks_of(step, colours)), [=](sycl::nd_item<3> item) {
    visit_by_thread(step.box, step.colour, thread_of(item), Body{step, fields.get()...});
  });
}

template <class Body, class... Fields>
void reduce(const Step& step, Context& context, sycl::handler& handler, Access<Sums> sums,
            Fields... fields) {
  if (context.is_cpu) {
    return handler.parallel_for(slabs_of(step), [=](sycl::nd_item<1> item) {
      const Body body{step, fields.get()...};
      Sums own{};
      visit_slab(step, item, [&](Point p) { own += body(p); });
      leave_sums(OneThread{}, own, item.get_global_id(0), item.get_global_range(0), sums.get());
    });
  }
  handler.parallel_for(range_of(blocks_of(step, colours)), [=](sycl::nd_item<3> item) {
    const Body body{step, fields.get()...};
    Sums own{};
    visit_by_thread(step.box, step.colour, thread_of(item), [&](Point p) { own += body(p); });
    const sycl::group<3> group = item.get_group();
    leave_sums(Group{group}, own, group.get_group_linear_id(), group.get_group_linear_range(),
               sums.get());
  });
}

template <template <class> class Body, class... Fields>
void in_one_team(const Step& step, Context& context, sycl::handler& handler, Fields... fields) {
  if (context.is_cpu) {
    return handler.single_task([=] { Body<OneThread>{OneThread{}, step, fields.get()...}(); });
  }
  handler.parallel_for(range_of({{1, 1, 1}, {block_threads, 1}}), [=](sycl::nd_item<3> item) {
    Body<Group>{Group{item.get_group()}, step, fields.get()...}();
  });
}

}  // namespace yoke::stencil
