#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "yoke/runtime/fields.hpp"

// The file of `Mesh::save`, whose format docs/loops.md gives.
namespace yoke {

/// What tells one mesh's numbering from another's.
std::string fingerprint_of(const ElementMesh& mesh);

struct StoredField {
  FieldKind kind;
  std::vector<Word> values;  // In the user's order.
};

struct Checkpoint {
  std::string mesh;  // Its fingerprint.
  std::vector<double> numbers;
  std::map<std::string, std::vector<double>> series;  // The times of each one's files.
  std::vector<StoredField> fields;
};

/// The old file is replaced only once the new one is whole on the disk.
void write_checkpoint(const std::filesystem::path& path, const Checkpoint& checkpoint);

/// Fills in a checkpoint that has its mesh, and fields of the right size. Throws InputError for a
/// file that is damaged, of a later format or of another mesh, or that lacks a field.
void read_checkpoint(const std::filesystem::path& path, Checkpoint& checkpoint);

}  // namespace yoke
