#include "Entries.H"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "PstreamReduceOps.H"
#include "cyclicLduInterface.H"
#include "cyclicLduInterfaceField.H"
#include "processorLduInterface.H"
#include "processorLduInterfaceField.H"

namespace Foam::yoke_foam {
namespace {

/// A coupled patch whose faces each have one cell behind them. It is of one of the two kinds.
struct PairedPatch {
  label index;
  const labelUList& cells;
  const processorLduInterface* processor;
  const cyclicLduInterface* cyclic;
};

std::vector<PairedPatch> paired_patches(const System& system) {
  // The field's own `interface` is only a placeholder on the patches that an overset mesh adds.
  const lduInterfacePtrsList of_mesh = system.matrix.mesh().interfaces();
  std::vector<PairedPatch> paired;
  forAll(system.patches, index) {
    const lduInterfaceField* field = system.patches.get(index);
    const lduInterface* patch = of_mesh.get(index);
    if (field == nullptr || patch == nullptr) continue;
    const auto* processor = isA<processorLduInterface>(*patch);
    const auto* cyclic = isA<cyclicLduInterface>(*patch);
    if ((processor != nullptr && isA<processorLduInterfaceField>(*field) != nullptr) ||
        (cyclic != nullptr && isA<cyclicLduInterfaceField>(*field) != nullptr)) {
      paired.push_back({index, system.matrix.lduAddr().patchAddr(index), processor, cyclic});
    }
  }
  return paired;
}

/// A patch's coefficients are those of a source, and a rotation scales each component.
scalarField entries_of(const PairedPatch& patch, const System& system) {
  scalarField entries(-system.patch_coefficients[patch.index]);
  const lduInterfaceField& field = system.patches[patch.index];
  if (patch.processor != nullptr) {
    refCast<const processorLduInterfaceField>(field).transformCoupleField(entries,
                                                                          system.component);
  } else {
    refCast<const cyclicLduInterfaceField>(field).transformCoupleField(entries, system.component);
  }
  return entries;
}

/// Writes lists one after another over a vector, and notices whether that changes it.
template <class T>
class Overwriter {
 public:
  explicit Overwriter(std::vector<T>& kept) : kept_(kept) {}

  void add(const UList<T>& list) { add(list.cdata(), list.size()); }
  void add(std::initializer_list<T> list) { add(list.begin(), list.size()); }

  bool has_changed() && {
    const bool is_shorter = end_ < kept_.size();
    kept_.resize(end_);
    return differs_ || is_shorter;
  }

 private:
  void add(const T* data, std::size_t count) {
    if (count == 0) return;
    if (end_ + count > kept_.size()) {
      kept_.resize(end_ + count);
      differs_ = true;
    }
    T* place = kept_.data() + end_;
    differs_ = differs_ || std::memcmp(place, data, count * sizeof(T)) != 0;
    if (differs_) std::copy_n(data, count, place);
    end_ += count;
  }

  std::vector<T>& kept_;
  std::size_t end_ = 0;
  bool differs_ = false;
};

std::int64_t first_row_of_rank(const System& system) {
  if (!UPstream::is_parallel(system.communicator())) return 0;
  const labelList rows = UPstream::allGatherValues(system.rows(), system.communicator());
  return std::accumulate(rows.begin(), rows.begin() + UPstream::myProcNo(system.communicator()),
                         std::int64_t{0});
}

List<std::int64_t> shifted(const labelUList& cells, std::int64_t first) {
  List<std::int64_t> rows(cells.size());
  forAll(cells, face) rows[face] = first + cells[face];
  return rows;
}

}  // namespace

// The addressing itself is compared, since overset meshes and implicitly coupled regions change it
// without a word to the mesh's objects.
Entries::Change Entries::renew(const System& system) {
  const lduMatrix& matrix = system.matrix;
  const lduAddressing& faces = matrix.lduAddr();
  Overwriter addressing(addressing_);
  addressing.add({system.rows(), faces.lowerAddr().size(), system.patches.count_nonnull()});
  addressing.add(faces.lowerAddr());
  addressing.add(faces.upperAddr());
  Overwriter values(values_);
  values.add(matrix.diag());
  values.add(matrix.upper());
  values.add(matrix.lower());
  for (const PairedPatch& patch : paired_patches(system)) {
    const label other_side = patch.processor != nullptr ? -1 - patch.processor->neighbProcNo()
                                                        : patch.cyclic->neighbPatchID();
    addressing.add({patch.index, other_side, patch.cells.size()});
    addressing.add(patch.cells);
    values.add(entries_of(patch, system));
  }
  label change = std::move(values).has_changed() ? new_values : nothing;
  if (std::move(addressing).has_changed()) change = new_pattern;
  system.matrix.mesh().reduce(change, maxOp<label>());
  return static_cast<Change>(change);
}

Entries::Pattern Entries::pattern_of(const System& system) {
  const lduAddressing& faces = system.matrix.lduAddr();
  const std::int64_t first = first_row_of_rank(system);
  Pattern pattern;
  const auto add = [&](const labelUList& rows, const List<std::int64_t>& columns) {
    pattern.row_of.insert(pattern.row_of.end(), rows.begin(), rows.end());
    pattern.column_of.insert(pattern.column_of.end(), columns.begin(), columns.end());
  };
  const labelList cells = identity(system.rows());
  add(cells, shifted(cells, first));
  add(faces.lowerAddr(), shifted(faces.upperAddr(), first));
  add(faces.upperAddr(), shifted(faces.lowerAddr(), first));

  const std::vector<PairedPatch> patches = paired_patches(system);
  constexpr auto at_once = UPstream::commsTypes::nonBlocking;
  const label first_request = UPstream::nRequests();
  for (const PairedPatch& patch : patches) {
    if (patch.processor != nullptr) patch.processor->send(at_once, shifted(patch.cells, first));
  }
  UPstream::waitRequests(first_request);
  for (const PairedPatch& patch : patches) {
    if (patch.processor != nullptr) {
      List<std::int64_t> columns(patch.cells.size());
      patch.processor->receive(at_once, columns);
      add(patch.cells, columns);
    } else {
      add(patch.cells, shifted(faces.patchAddr(patch.cyclic->neighbPatchID()), first));
    }
  }
  return pattern;
}

bool Entries::are_all_of(const System& system) {
  const auto paired = static_cast<label>(paired_patches(system).size());
  return returnReduceAnd(paired == system.patches.count_nonnull(), system.communicator());
}

}  // namespace Foam::yoke_foam
