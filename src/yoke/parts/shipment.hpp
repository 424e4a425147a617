#pragma once

#include <memory>
#include <vector>

#include "yoke/device/buffer.hpp"
#include "yoke/parts/ranks.hpp"

namespace yoke {

/// Bytes on a device that go to a rank or come from one, which may be this rank.
struct Parcel {
  int rank;
  Device* device;
  void* data;
  std::size_t bytes;
};

/// Moves parcels between devices and ranks. Those between two ranks match in order. A GPU's memory
/// goes straight to the rank's other GPUs. It goes to MPI as it is if MPI takes that, and else
/// through staging memory.
class Shipment {
 public:
  Shipment() = default;
  /// Starts it. Until `finish`, nothing may write the parcels or communicate.
  Shipment(Ranks& ranks, std::vector<Parcel> outgoing, std::vector<Parcel> incoming);
  void finish();

 private:
  struct Copy {
    Parcel from;
    Parcel to;
  };
  struct Abandon {
    void operator()(Ranks* ranks) const { ranks->abandon(); }
  };
  Parcel staged(const Parcel& parcel);
  void copy_between_peers();

  std::vector<Buffer<std::byte>> staging_;
  std::vector<Copy> copies_;
  // Set while messages are under way. Last, so that MPI is done with the buffers before they go.
  std::unique_ptr<Ranks, Abandon> under_way_;
};

}  // namespace yoke
