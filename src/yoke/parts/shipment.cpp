#include "yoke/parts/shipment.hpp"

#include <algorithm>

#include "yoke/device/catalog.hpp"
#include "yoke/device/launch.hpp"

namespace yoke {
namespace {

bool is_on_host(const Parcel& parcel) { return parcel.device->kind() == DeviceKind::cpu; }

}  // namespace

Shipment::Shipment(Ranks& ranks, std::vector<Parcel> outgoing, std::vector<Parcel> incoming) {
  // Room for a parcel that MPI can read and write.
  const auto for_mpi = [&](const Parcel& parcel) -> Parcel {
    if constexpr (with_cuda) {
      if (parcel.device->kind() == DeviceKind::cuda && ranks.takes_gpu_memory()) {
        Device& memory = cuda::shareable_memory(*parcel.device);
        return {parcel.rank, parcel.device, staging_.emplace_back(memory, parcel.bytes).data(),
                parcel.bytes};
      }
    }
    return staged(parcel);
  };
  const auto on_host = [&](const Parcel& parcel) {
    const Parcel copy = staged(parcel);
    parcel.device->copy_to_host(copy.data, parcel.data, parcel.bytes);
    return copy;
  };

  std::vector<Ranks::Message> sends;
  std::vector<Ranks::Message> receives;
  auto next_own = incoming.begin();
  for (Parcel& parcel : outgoing) {
    if (parcel.rank != ranks.rank()) {
      if (!is_on_host(parcel)) {
        const Parcel copy = for_mpi(parcel);
        copy.device->copy_from(*parcel.device, copy.data, parcel.data, parcel.bytes);
        if (!is_on_host(copy)) copy.device->wait();  // MPI knows nothing of the device's queue.
        parcel = copy;
      }
      sends.push_back({parcel.rank, parcel.data, parcel.bytes});
      continue;
    }
    next_own = std::find_if(next_own, incoming.end(),
                            [&](const Parcel& other) { return other.rank == parcel.rank; });
    // Fetched now, it does not have to wait behind the work that comes before `finish`.
    const bool stays = is_on_host(parcel) || parcel.device == next_own->device ||
                       parcel.device->is_peer_of(*next_own->device);
    copies_.push_back({stays ? parcel : on_host(parcel), *next_own++});
  }
  for (const Parcel& parcel : incoming) {
    if (parcel.rank == ranks.rank()) continue;
    const bool direct = is_on_host(parcel);
    if (!direct) copies_.push_back({for_mpi(parcel), parcel});
    receives.push_back(
        {parcel.rank, direct ? parcel.data : copies_.back().from.data, parcel.bytes});
  }
  ranks.start(sends, receives);
  under_way_.reset(&ranks);
}

Parcel Shipment::staged(const Parcel& parcel) {
  Device& host = parcel.device->staging();
  return {parcel.rank, &host, staging_.emplace_back(host, parcel.bytes).data(), parcel.bytes};
}

/// All waits come before all copies or after them, so that the copies run side by side.
void Shipment::copy_between_peers() {
  const auto others = [](const Copy& copy) {
    return !copy.to.device->is_peer_of(*copy.from.device);
  };
  const std::span peers(std::partition(copies_.begin(), copies_.end(), others), copies_.end());
  for (const auto& [from, to] : peers) to.device->follow(*from.device);
  for (const auto& [from, to] : peers)
    to.device->copy_from_peer(*from.device, to.data, from.data, to.bytes);
  for (const auto& [from, to] : peers) from.device->follow(*to.device);
  copies_.resize(copies_.size() - peers.size());
}

void Shipment::finish() {
  if (under_way_ == nullptr) return;
  const int rank = under_way_->rank();
  under_way_.release()->finish();
  copy_between_peers();
  std::vector<Device*> readers;
  for (const auto& [from, to] : copies_) {
    to.device->copy_from(*from.device, to.data, from.data, to.bytes);
    if ((from.device != to.device || from.rank != rank) && !staging_.empty() &&
        std::find(readers.begin(), readers.end(), to.device) == readers.end()) {
      readers.push_back(to.device);
    }
  }
  // Staging memory is reused as soon as it is released.
  for (Device* device : readers) device->wait();
}

}  // namespace yoke
