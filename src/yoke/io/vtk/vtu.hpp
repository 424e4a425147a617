#pragma once

#include "yoke/io/grid_files.hpp"
#include "yoke/io/streams/output_file.hpp"
#include "yoke/mesh/mesh.hpp"
#include "yoke/mesh/mesh_fields.hpp"

namespace yoke::io {

/// Any text, as it may stand between the quotes of an XML attribute.
std::string as_attribute(std::string_view name);

/// Writes VTK's XML unstructured grid, with the arrays compressed and appended.
void write_vtu(OutputFile& file, const Mesh& mesh, const MeshFields& fields);

/// VTK's index of such files, which are named as seen from its folder and all have these fields.
std::string pvtu_text(const std::vector<std::string>& pieces, const MeshFields& fields);

/// As `write_vtu`, for VTK's XML image. The first field is the one that a viewer shows.
void write_vti(OutputFile& file, const Image& image, const MeshFields& fields);

/// Whether the text is UTF-8 with only such characters as XML can hold.
bool is_xml_text(const std::string& text);

}  // namespace yoke::io
