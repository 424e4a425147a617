#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace yoke {

struct DeviceInfo {
  std::string name;               // As `--device` takes it.
  std::string description;        // Or, for a device that cannot be used, the cause.
  std::int64_t memory_bytes = 0;  // Zero if it cannot be used.
};

/// The devices that this build knows, usable here or not.
std::vector<DeviceInfo> list_devices();

}  // namespace yoke
