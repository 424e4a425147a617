#pragma once

#include <functional>
#include <optional>

#include "yoke/device/device.hpp"
#include "yoke/methods/direct/mumps_instance.hpp"
#include "yoke/parts/ranks.hpp"

namespace yoke {

/// The ranks as helpers of the first, which has the matrix and makes all decisions. They join each
/// job of a distributed MUMPS that it announces, and hold their share of the factors.
class MumpsTeam {
 public:
  /// Collective.
  MumpsTeam(Ranks& ranks, HostDevice& cpu);

  /// Collective: the first rank does `work`, and the others help until it is done.
  void lead(const std::function<void()>& work);

  [[nodiscard]] HostDevice& cpu() const { return cpu_; }
  [[nodiscard]] int size() const { return ranks_.size(); }
  /// Those on the first rank's machine.
  [[nodiscard]] int neighbours() const { return neighbours_; }

  // The rest is for the first rank, within `lead`.

  /// The communicator for a distributed instance, if there are other ranks and all have that MUMPS.
  [[nodiscard]] std::optional<int> communicator();
  /// Is due just before the first rank makes such an instance, or runs a job of it.
  void announce_start(bool is_complex, bool is_symmetric);
  void announce(mumps::Job job);

 private:
  enum class Call { done, answer, start, run };
  struct Notice {
    Call call = Call::done;
    int job = 0;
    bool is_complex = false;
    bool is_symmetric = false;
  };

  Notice share(Notice notice);
  bool do_all_have_mumps();
  void help();

  Ranks& ranks_;
  HostDevice& cpu_;
  int neighbours_;
  std::optional<MumpsInstance<DMUMPS_STRUC_C>> real_;
  std::optional<MumpsInstance<ZMUMPS_STRUC_C>> complex_;
};

}  // namespace yoke
