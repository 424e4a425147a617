#include "yoke/placement/hardware.hpp"

#include <algorithm>

#include "yoke/device/catalog.hpp"
#include "yoke/device/launch.hpp"
#include "yoke/parts/launcher.hpp"

namespace yoke {
namespace {

// Starting the driver and a GPU. It cannot be measured without paying it.
constexpr double gpu_start_seconds = 0.5;
// Below these, the answer is plain without a measurement.
constexpr double least_cold_gpu_entries = 500000;
constexpr double least_warm_gpu_entries = 20000;

/// Neighbouring ranks of a machine get the same GPU, so that they can pool their rows.
std::size_t pick_gpu(std::size_t gpus, const std::vector<double>& nodes, const Ranks& ranks) {
  const auto before = std::count(nodes.begin(), nodes.begin() + ranks.rank(), ranks.node());
  return gpus * before / std::count(nodes.begin(), nodes.end(), ranks.node());
}

}  // namespace

Hardware::Hardware(const HardwareRequest& request, Ranks& ranks)
    : system_rows_(request.size.rows), host_rank_(ranks.rank()) {
  const int threads = default_threads(ranks);
  cpu_ = make_cpu_device(request.threads.value_or(threads));
  const bool is_auto = request.devices == "auto";
  std::vector<std::string> names =
      is_auto ? std::vector<std::string>{"cpu"} : split_device_names(request.devices);
  if (ranks.any(is_auto && repays_gpu(request, ranks)) && is_auto && has_gpu())
    names.emplace_back("gpu");
  offers_cpu_ = std::erase(names, "cpu") > 0;
  share_gpu(request, names, ranks);
  for (const std::string& name : names)
    gpus_.push_back(open_device(name, as_host(*cpu_).threads()));
}

bool Hardware::repays_gpu(const HardwareRequest& request, Ranks& ranks) {
  const PlacementSettings& placement = request.placement;
  if (!with_cuda || placement.gpu_share == 0) return false;
  if (placement.strategy != Strategy::automatic) return true;
  if (request.is_reused) return request.size.entries >= least_warm_gpu_entries;
  return request.size.entries >= least_cold_gpu_entries &&
         seconds_alone(request.size.share(1.0 / ranks.size()), speed(*cpu_)) > gpu_start_seconds;
}

/// Gives `gpu` a number. Ranks that take turns on one GPU are far slower than one rank with all
/// their rows, so if those fit, the first of them keeps the GPU and the others give it up.
void Hardware::share_gpu(const HardwareRequest& request, std::vector<std::string>& names,
                         Ranks& ranks) {
  const std::vector<double> nodes = ranks.gather(ranks.node());
  DeviceInfo own;
  for (std::string& name : names) {
    const auto found = name.starts_with("gpu") ? usable_gpus() : std::vector<DeviceInfo>();
    if (name == "gpu" && !found.empty()) name = found[pick_gpu(found.size(), nodes, ranks)].name;
    for (const DeviceInfo& gpu : found) {
      if (gpu.name == name && names.size() == 1) own = gpu;
    }
  }
  const std::vector<double> identities = ranks.gather(own.identity);
  const auto has_own_gpu = [&](int rank) {
    return own.identity != 0 && identities[rank] == own.identity && nodes[rank] == ranks.node();
  };
  int first = ranks.rank();
  while (first > 0 && has_own_gpu(first - 1)) --first;
  const double groups = ranks.sum(first == ranks.rank() ? 1 : 0);

  const PlacementSettings& placement = request.placement;
  const auto memory =
      std::min(own.memory_bytes, placement.gpu_memory.value_or(Bytes{own.memory_bytes}).count);
  const bool fits = own.identity == 0 || bytes_needed(request.size, true) / groups < 0.9 * memory;
  const double default_share = placement.strategy == Strategy::parts ? 0 : 1;
  const bool cpus_work =
      placement.strategy == Strategy::overlap || placement.gpu_share.value_or(default_share) < 1;
  const bool pools = !ranks.any(!fits || cpus_work);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    const bool keeps_rows = !pools || rank == 0 || !has_own_gpu(rank - 1);
    if (rank != ranks.rank() && has_own_gpu(rank) && keeps_rows) ++gpu_sharers_;
  }
  if (pools) host_rank_ = first;
  if (host_rank_ != ranks.rank()) names.clear();
}

std::string Hardware::name(bool with_cpu, bool with_gpus, Ranks& ranks) const {
  const bool any_debug = ranks.any(!gpus_.empty() && gpus_[0]->kind() == DeviceKind::debug);
  if (!with_gpus) return "cpu";
  std::string list = with_cpu ? "cpu+" : "";
  if (gpus_.empty()) return list + (any_debug ? "debug" : "gpu");
  for (const auto& gpu : gpus_) list += gpu->name() + "+";
  list.pop_back();
  return list;
}

ByDevice Hardware::peak_bytes(Ranks& ranks, std::int64_t held_bytes) const {
  std::array<double, 2> most{1.0 * cpu_->counters().peak_bytes + held_bytes, 0};
  for (const auto& gpu : gpus_) most[1] = std::max<double>(most[1], gpu->counters().peak_bytes);
  ranks.reduce(most, 0);
  return {static_cast<std::int64_t>(most[0]), static_cast<std::int64_t>(most[1])};
}

const Speed& Hardware::speed(Device& device) {
  if (!speeds_.contains(&device)) {
    // The debug device stands in for a modest GPU, not for itself.
    const auto stand_in = [&] { return Speed{3 * throughput(speed(*cpu_)), 5e-6, 2e-5, 1e10}; };
    speeds_.emplace(&device, device.kind() == DeviceKind::debug ? stand_in() : speed_of(device));
  }
  return speeds_.at(&device);
}

std::vector<double> Hardware::rank_weights(Ranks& ranks) {
  const bool works = host_rank_ == ranks.rank();
  const bool has_gpus = ranks.any(works && !gpus_.empty());
  const bool has_cpus = ranks.any(works && gpus_.empty());
  // Alike devices need no measurement, whose noise would only unbalance them.
  double weight = gpus_.empty() ? as_host(*cpu_).threads() : 1.0 * gpus_.size() / gpu_sharers_;
  if (works && has_gpus && has_cpus) {
    weight = gpus_.empty() ? throughput(speed(*cpu_)) : weight * throughput(speed(*gpus_[0]));
  }
  return ranks.gather(works ? weight : 0);
}

}  // namespace yoke
