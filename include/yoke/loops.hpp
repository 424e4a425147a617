// Loops over a mesh's nodes and elements, on any device and any ranks, in C++17.
// The manual is docs/loops.md.
#ifndef YOKE_LOOPS_HPP
#define YOKE_LOOPS_HPP

#include <yoke/loops/mesh.hpp>
#include <yoke/yoke.hpp>

namespace yoke::loops {
namespace detail {

template <int Corners>
Mesh<Corners> open(Request request, const Options& options) {
  static_assert(Corners >= 1 && Corners <= 32, "an element has from 1 to 32 nodes");
  request.options = &options;
  request.corners = Corners;
#ifdef __CUDACC__
  request.has_gpu_code = true;
#endif
  const Raise raise = [](int code, const char* message) {
    if (code == YOKE_BAD_INPUT) throw InputError(message);
    if (code == YOKE_NO_RESOURCE) throw ResourceError(message);
    throw Error(code, message);
  };
  return Mesh<Corners>(std::unique_ptr<Runtime>(yoke_open_mesh(revision, &request, raise)));
}

}  // namespace detail

/// The cells of a Gmsh file, which all have this many corners, after uniform refinements.
template <int Corners>
Mesh<Corners> read_mesh(const std::string& path, int refine = 0, const Options& options = {}) {
  detail::Request request;
  request.file = &path;
  request.refine = refine;
  return detail::open<Corners>(request, options);
}

/// Nodes count from zero. Each rank gives the whole mesh.
template <std::size_t Corners>
Mesh<Corners> make_mesh(const std::vector<std::array<double, 3>>& positions,
                        const std::vector<std::array<int, Corners>>& elements,
                        const Options& options = {}) {
  detail::Request request;
  request.positions = &positions;
  request.nodes_of_elements = reinterpret_cast<const int*>(elements.data());
  request.elements = elements.size();
  return detail::open<Corners>(request, options);
}

}  // namespace yoke::loops

#endif
