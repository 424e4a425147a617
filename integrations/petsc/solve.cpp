#include "solve.hpp"

#include <petsc/private/kspimpl.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report.hpp"

namespace yoke::petsc {
namespace {

KSPConvergedReason reason_of_failure(const std::string& reason) {
  if (reason == "max_iterations") return KSP_DIVERGED_ITS;
  if (reason == "divergence") return KSP_DIVERGED_DTOL;
  if (reason == "indefinite") return KSP_DIVERGED_INDEFINITE_MAT;
  if (reason == "inconsistent") return KSP_DIVERGED_NULL;
  if (reason == "setup_failed") return KSP_DIVERGED_PC_FAILED;
  return KSP_DIVERGED_BREAKDOWN;
}

class Solve {
 public:
  Solve(KSP ksp, Solver& solver)
      : ksp_(ksp), solver_(solver), b_norm_(norm_of(ksp->vec_rhs)), has_guess_(!ksp->guess_zero) {}

  KSPConvergedReason run() {
    ksp_->its = 0;
    // No guess is as good as the exact answer, which iterations would only approach.
    if (b_norm_ == 0) check(VecSet(ksp_->vec_sol, 0));
    ksp_->rnorm0 = ksp_->rnorm = has_guess_ ? residual_norm() : b_norm_;
    monitor();
    if (!std::isfinite(ksp_->rnorm) || !solver_.refresh(ksp_->transpose_solve)) {
      return KSP_DIVERGED_NANORINF;
    }
    // A program's own test may take its reference from the first call.
    if (has_own_test()) {
      if (const auto reason = ask_own_test(); reason != KSP_CONVERGED_ITERATING) return reason;
    }
    set_tolerances();
    for (;;) {
      if (ksp_->its >= ksp_->max_it) return at_the_limit();
      const KSPConvergedReason reason = iterate();
      if (reason < 0 || !has_own_test()) return reason;
      if (const auto own = ask_own_test(); own != KSP_CONVERGED_ITERATING) return own;
      if (ksp_->rnorm == 0 || !tighten()) return KSP_DIVERGED_BREAKDOWN;
    }
  }

 private:
  [[nodiscard]] bool has_own_test() const {
    return ksp_->converged != KSPConvergedDefault && ksp_->converged != KSPConvergedSkip;
  }

  [[nodiscard]] KSPConvergedDefaultCtx default_test() const {
    if (ksp_->converged != KSPConvergedDefault) return {};
    return *static_cast<const KSPConvergedDefaultCtx*>(ksp_->cnvP);
  }

  KSPConvergedReason ask_own_test() {
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    check(ksp_->converged(ksp_, ksp_->its, ksp_->rnorm, &reason, ksp_->cnvP));
    return reason;
  }

  /// A smoother asks for a number of iterations, and for no accuracy.
  [[nodiscard]] KSPConvergedReason at_the_limit() const {
    const bool is_wanted = ksp_->converged == KSPConvergedSkip || default_test().convmaxits;
    return is_wanted ? KSP_CONVERGED_ITS : KSP_DIVERGED_ITS;
  }

  void set_tolerances() {
    const KSPConvergedDefaultCtx test = default_test();
    const bool is_reduction = test.initialrtol || (test.mininitialrtol && ksp_->rnorm < b_norm_);
    solver_.set_limit("rtol", is_reduction ? 0 : ksp_->rtol);
    solver_.set_limit("reduction", is_reduction ? ksp_->rtol : 0);
    solver_.set_limit("atol", ksp_->abstol);
  }

  /// For a program's own test that is not yet met. False if the last time gained nothing.
  bool tighten() {
    solver_.set_limit("rtol", 0);
    solver_.set_limit("reduction", 0.01);
    solver_.set_limit("atol", 0);
    return ksp_->rnorm < std::exchange(last_refused_, ksp_->rnorm);
  }

  KSPConvergedReason iterate() {
    const PetscInt before = ksp_->its;
    solver_.set_limit("max_iterations",
                      std::min<double>(ksp_->max_it - before, std::numeric_limits<int>::max()));
    const auto progress = [](void* context, int iterations, double residual) {
      Solve& self = *static_cast<Solve*>(context);
      return self.solver_.stop_on(guarded([&] { self.note(iterations, residual); }));
    };
    const auto stop_watching = [](yoke_solver* own) { yoke_set_progress(own, nullptr, nullptr); };
    const std::unique_ptr<yoke_solver, decltype(stop_watching)> watched(solver_.handle());
    yoke_set_progress(watched.get(), progress, this);
    const bool has_converged =
        solver_.solve(ksp_->vec_rhs, ksp_->vec_sol, has_guess_, ksp_->transpose_solve);
    has_guess_ = true;

    ksp_->its = std::max<PetscInt>(ksp_->its, before + yoke_iterations(watched.get()));
    ksp_->rnorm = yoke_residual(watched.get()) * b_norm_;
    if (ksp_->its > monitored_) monitor();

    const Report report = parse_report(yoke_report(watched.get()));
    tell(report);
    if (has_converged) {
      if (report.reason == "fixed_iterations") return KSP_CONVERGED_ITS;
      return ksp_->rnorm < ksp_->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
    }
    const KSPConvergedReason reason = reason_of_failure(report.reason);
    if (reason == KSP_DIVERGED_PC_FAILED) check(PCSetFailedReason(ksp_->pc, PC_SETUP_ERROR));
    return reason == KSP_DIVERGED_ITS ? at_the_limit() : reason;
  }

  /// Monitors are one iteration behind, so that their last call has x and its true residual.
  void note(int iterations, double relative_residual) {
    if (iterations == 0) return;
    if (ksp_->its > monitored_) monitor();
    ++ksp_->its;
    ksp_->rnorm = relative_residual * b_norm_;
  }

  void monitor() {
    monitored_ = ksp_->its;
    check(KSPLogResidualHistory(ksp_, ksp_->rnorm));
    check(KSPMonitor(ksp_, ksp_->its, ksp_->rnorm));
  }

  void tell(const Report& report) {
    check(PetscInfo(ksp_, "%s\n", report.message.c_str()));
    if (report.warnings.empty() || is_inner_solver(ksp_) || !solver_.may_warn()) return;
    for (const std::string& warning : report.warnings) warn(ranks_of(ksp_), warning);
  }

  double residual_norm() {
    Mat system = nullptr;
    check(KSPGetOperators(ksp_, &system, nullptr));
    Owned<Vec> residual;
    check(VecDuplicate(ksp_->vec_rhs, residual.place()));
    check(KSP_MatMult(ksp_, system, ksp_->vec_sol, residual));
    check(VecAYPX(residual, -1, ksp_->vec_rhs));
    return norm_of(residual);
  }

  KSP ksp_;
  Solver& solver_;
  double b_norm_;
  bool has_guess_;
  PetscInt monitored_ = 0;
  double last_refused_ = std::numeric_limits<double>::infinity();
};

}  // namespace

void solve_for(KSP ksp, Solver& solver) {
  check(PCSetFailedReason(ksp->pc, PC_NOERROR));
  ksp->reason = KSP_CONVERGED_ITERATING;
  ksp->reason = Solve(ksp, solver).run();
}

}  // namespace yoke::petsc
