#include "yoke/methods/direct/mumps_team.hpp"

#include <array>

#include "yoke/parts/communicators.hpp"

namespace yoke {

MumpsTeam::MumpsTeam(Ranks& ranks, HostDevice& cpu)
    : ranks_(ranks),
      cpu_(cpu),
      neighbours_(static_cast<int>(ranks.sum(ranks.node() == 0 ? 1 : 0))) {}

void MumpsTeam::lead(const std::function<void()>& work) {
  if (!ranks_.is_first()) return help();
  work();
  share({Call::done});
}

std::optional<int> MumpsTeam::communicator() {
  if (size() == 1) return std::nullopt;
  share({Call::answer});
  return do_all_have_mumps() ? communicator_of(ranks_) : std::nullopt;
}

void MumpsTeam::announce_start(bool is_complex, bool is_symmetric) {
  share({Call::start, 0, is_complex, is_symmetric});
}

void MumpsTeam::announce(mumps::Job job) { share({Call::run, job}); }

/// The others wait here and not in MUMPS, so that they hear if the first rank fails.
MumpsTeam::Notice MumpsTeam::share(Notice notice) {
  std::array<double, 4> values{1.0 * static_cast<int>(notice.call), 1.0 * notice.job,
                               notice.is_complex ? 1.0 : 0.0, notice.is_symmetric ? 1.0 : 0.0};
  ranks_.reduce(values, values.size());
  return {static_cast<Call>(values[0]), static_cast<int>(values[1]), values[2] > 0, values[3] > 0};
}

bool MumpsTeam::do_all_have_mumps() { return !ranks_.any(!has_distributed_mumps()); }

void MumpsTeam::help() {
  for (Notice notice = share({}); notice.call != Call::done; notice = share({})) {
    const auto job = static_cast<mumps::Job>(notice.job);
    if (notice.call == Call::answer) do_all_have_mumps();
    if (notice.call == Call::run) real_ ? real_->run(job) : complex_->run(job);
    if (notice.call != Call::start) continue;
    real_.reset();
    complex_.reset();
    if (notice.is_complex) {
      complex_.emplace(notice.is_symmetric, cpu_.threads(), communicator_of(ranks_));
    } else {
      real_.emplace(notice.is_symmetric, cpu_.threads(), communicator_of(ranks_));
    }
  }
}

}  // namespace yoke
