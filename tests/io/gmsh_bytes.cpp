#include "io/gmsh_bytes.hpp"

#include <algorithm>

#include "yoke/io/text/text_output.hpp"

namespace yoke::io_test {
namespace {

class Writer {
 public:
  explicit Writer(const Encoding& encoding) : encoding_(encoding) {}

  void line(const std::string& text) { bytes_ += text + "\n"; }
  void word(const std::string& text) { bytes_ += text + " "; }
  void ints(const std::vector<int>& values) { put<std::int32_t>(values); }
  void doubles(const std::vector<double>& values) { put<double>(values); }

  void sizes(const std::vector<std::int64_t>& values) {
    if (encoding_.version == 4 && encoding_.size_bytes == 8) return put<std::uint64_t>(values);
    put<std::uint32_t>(values);
  }

  void end_record() {
    if (!encoding_.binary) bytes_.back() = '\n';
  }

  void end_section(const std::string& name) { line((encoding_.binary ? "\n$End" : "$End") + name); }

  [[nodiscard]] const std::string& bytes() const { return bytes_; }

 private:
  template <class Stored, class Value>
  void put(const std::vector<Value>& values) {
    for (const Value value : values) {
      if (encoding_.binary) {
        const auto stored = static_cast<Stored>(value);
        bytes_.append(reinterpret_cast<const char*>(&stored), sizeof stored);
        if (encoding_.swapped) std::reverse(bytes_.end() - sizeof stored, bytes_.end());
      } else {
        io::append_number(bytes_, value);
        bytes_ += ' ';
      }
    }
  }

  Encoding encoding_;
  std::string bytes_;
};

/// Repeats come after all first listings, so that they are not neighbours.
std::vector<GmshElement> once_for_each_group(const std::vector<GmshElement>& elements) {
  std::vector<GmshElement> listed = elements;
  for (const GmshElement& element : elements) {
    for (std::size_t k = 1; k < element.groups.size(); ++k) {
      listed.push_back(element);
      listed.back().tag = 1000 + std::ssize(listed);
      listed.back().groups = {element.groups[k]};
    }
  }
  return listed;
}

void write_v2(Writer& out, const GmshMesh& mesh, const Encoding& encoding) {
  const std::string nodes = encoding.parametric ? "ParametricNodes" : "Nodes";
  out.line("$" + nodes + "\n" + std::to_string(mesh.nodes.size()));
  for (const auto& [tag, position] : mesh.nodes) {
    out.sizes({tag});
    out.doubles({position.begin(), position.end()});
    if (encoding.parametric) {
      const int dimension = static_cast<int>(tag % 4);
      out.ints({dimension, 1});
      out.doubles(std::vector<double>(dimension % 3, 0.25));
    }
    out.end_record();
  }
  out.end_section(nodes);

  const std::vector<GmshElement> listed = once_for_each_group(mesh.elements);
  out.line("$Elements\n" + std::to_string(listed.size()));
  for (const GmshElement& element : listed) {
    if (encoding.binary) out.ints({element.type, 1, 2});
    out.sizes({element.tag});
    if (!encoding.binary) out.ints({element.type, 2});
    out.ints({element.groups.empty() ? 0 : element.groups[0], 1});
    out.sizes(element.nodes);
    out.end_record();
  }
  out.end_section("Elements");
}

/// Each element is an entity, with the element's place in the list as its tag.
void write_entities(Writer& out, const std::vector<GmshElement>& elements) {
  out.line("$Entities");
  std::vector<std::int64_t> counts(4);
  for (const GmshElement& element : elements) ++counts[element.dimension];
  out.sizes(counts);
  out.end_record();
  for (int dimension = 0; dimension < 4; ++dimension) {
    for (int k = 0; k < std::ssize(elements); ++k) {
      if (elements[k].dimension != dimension) continue;
      out.ints({k + 1});
      out.doubles(std::vector<double>(dimension == 0 ? 3 : 6));
      out.sizes({std::ssize(elements[k].groups)});
      out.ints(elements[k].groups);
      if (dimension > 0) {
        out.sizes({2});
        out.ints({1, -2});
      }
      out.end_record();
    }
  }
  out.end_section("Entities");
}

void write_v4(Writer& out, const GmshMesh& mesh, const Encoding& encoding) {
  write_entities(out, mesh.elements);
  out.line("$Nodes");
  out.sizes({1, std::ssize(mesh.nodes), 1, 99});
  out.end_record();
  out.ints({2, 1, encoding.parametric ? 1 : 0});
  out.sizes({std::ssize(mesh.nodes)});
  out.end_record();
  for (const GmshNode& node : mesh.nodes) {
    out.sizes({node.tag});
    out.end_record();
  }
  for (const GmshNode& node : mesh.nodes) {
    out.doubles({node.position.begin(), node.position.end()});
    if (encoding.parametric) out.doubles({0.25, 0.75});
    out.end_record();
  }
  out.end_section("Nodes");

  out.line("$Elements");
  out.sizes({std::ssize(mesh.elements), std::ssize(mesh.elements), 1, 99});
  out.end_record();
  int entity = 0;
  for (const GmshElement& element : mesh.elements) {
    out.ints({element.dimension, ++entity, element.type});
    out.sizes({1});
    out.end_record();
    out.sizes({element.tag});
    out.sizes(element.nodes);
    out.end_record();
  }
  out.end_section("Elements");
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Encoding& encoding) {
  return stream << 'v' << encoding.version << (encoding.binary ? "_binary" : "_ascii")
                << (encoding.swapped ? "_swapped" : "") << (encoding.size_bytes == 4 ? "_32" : "");
}

std::string gmsh_bytes(const GmshMesh& mesh, const Encoding& encoding) {
  Writer out(encoding);
  out.line("$MeshFormat");
  out.line(std::string(encoding.version == 2 ? "2.2" : "4.1") + (encoding.binary ? " 1 " : " 0 ") +
           std::to_string(encoding.size_bytes));
  if (encoding.binary) out.ints({1});
  out.end_section("MeshFormat");
  if (!mesh.names.empty()) {
    out.line("$PhysicalNames\n" + std::to_string(mesh.names.size()));
    for (const auto& [dimension, number, name] : mesh.names) {
      out.line(std::to_string(dimension) + " " + std::to_string(number) + " \"" + name + "\"");
    }
    out.line("$EndPhysicalNames");
  }
  (encoding.version == 2 ? write_v2 : write_v4)(out, mesh, encoding);
  return out.bytes();
}

std::string periodic_bytes(const std::vector<GmshLink>& links, Encoding encoding) {
  encoding.binary = encoding.binary && encoding.version == 4;
  Writer out(encoding);
  out.line("$Periodic");
  out.sizes({std::ssize(links)});
  out.end_record();
  for (const auto& [dimension, affine, pairs] : links) {
    out.ints({dimension, 2, 1});
    out.end_record();
    if (encoding.version == 4) out.sizes({std::ssize(affine)});
    if (encoding.version == 2 && !affine.empty()) out.word("Affine");
    out.doubles(affine);
    out.end_record();
    out.sizes({std::ssize(pairs)});
    out.end_record();
    for (const auto& [copy, master] : pairs) {
      out.sizes({copy, master});
      out.end_record();
    }
  }
  out.end_section("Periodic");
  return out.bytes();
}

GmshMesh square() {
  return {{{7, {0, 0, 0}}, {2, {1.5, 0, 0}}, {9, {9, 9, 9}}, {4, {1.5, 1, 0}}, {3, {0, 1, -0.1}}},
          {{30, 2, 2, {5, 1}, {7, 2, 4}},
           {12, 1, 1, {1}, {7, 2}},
           {20, 2, 2, {1}, {7, 4, 3}},
           {41, 15, 0, {}, {4}}},
          {{2, 1, "plate"}, {1, 1, "hot edge"}, {3, 8, "void"}}};
}

}  // namespace yoke::io_test
