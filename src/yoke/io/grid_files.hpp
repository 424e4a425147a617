#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <vector>

// Values at the corners of a regular grid, with x fastest. Errors are as in files.hpp.
namespace yoke {

struct MeshFields;

/// Reads a real .npy array, whose indices are along x, y and z.
std::vector<double> read_corners(const std::filesystem::path& path,
                                 const std::vector<std::int64_t>& shape);

struct Image {
  std::array<int, 3> cells;
  std::array<double, 3> origin;
  std::array<double, 3> spacing;
};

/// Writes VTI, whole or not at all.
void write_image(const std::filesystem::path& path, const Image& image, const MeshFields& fields);

}  // namespace yoke
