// Between PETSc's error codes and handles, and C++'s exceptions and destructors.
#pragma once

#include <petscksp.h>

#include <new>
#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>

#if !defined(PETSC_USE_REAL_DOUBLE) || defined(PETSC_USE_COMPLEX)
#error "Yoke's plug-in needs a PETSc whose scalars are real doubles"
#endif

namespace yoke::petsc {

/// PETSc has described the error already.
struct Failure {
  PetscErrorCode code;
  std::source_location place;
};

inline void check(PetscErrorCode code,
                  std::source_location place = std::source_location::current()) {
  if (code != 0) throw Failure{code, place};
}

inline PetscObject object(auto handle) { return reinterpret_cast<PetscObject>(handle); }
inline MPI_Comm ranks_of(auto handle) { return PetscObjectComm(object(handle)); }

/// Raises an error of PETSc's, which the first of `ranks` prints.
[[noreturn]] inline void fail(MPI_Comm ranks, PetscErrorCode code, const std::string& message,
                              std::source_location place = std::source_location::current()) {
  throw Failure{PetscError(ranks, static_cast<int>(place.line()), "yoke", place.file_name(), code,
                           PETSC_ERROR_INITIAL, "Yoke: %s", message.c_str()),
                place};
}

/// Runs the body of a function that PETSc or Yoke calls, since no exception may pass through C.
PetscErrorCode guarded(auto&& body) noexcept {
  try {
    body();
    return PetscErrorCode{};
  } catch (const Failure& failure) {
    return PetscError(PETSC_COMM_SELF, static_cast<int>(failure.place.line()), "yoke",
                      failure.place.file_name(), failure.code, PETSC_ERROR_REPEAT, " ");
  } catch (const std::bad_alloc&) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_MEM, "Yoke: out of memory");
  } catch (const std::exception& error) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_LIB, "Yoke: %s", error.what());
  }
}

/// Collective.
inline bool on_any_rank(MPI_Comm ranks, bool holds) {
  int any = holds ? 1 : 0;
  if (MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, ranks) != MPI_SUCCESS) {
    throw std::runtime_error("a reduction over the ranks failed");
  }
  return any != 0;
}

inline int count_of(MPI_Comm ranks) {
  int count = 1;
  MPI_Comm_size(ranks, &count);
  return count;
}

inline bool has_type(auto handle, const char* type) {
  PetscBool matches = PETSC_FALSE;
  check(PetscObjectTypeCompare(object(handle), type, &matches));
  return matches == PETSC_TRUE;
}

/// One reference to a Vec, Mat or IS.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  explicit Owned(Handle shared) : handle_(shared) { check(PetscObjectReference(object(shared))); }
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { static_cast<void>(PetscObjectDereference(object(handle_))); }

  operator Handle() const { return handle_; }
  /// For a function of PETSc's that creates the object.
  Handle* place() {
    *this = Owned();
    return &handle_;
  }

 private:
  Handle handle_ = nullptr;
};

inline void warn(MPI_Comm ranks, const std::string& message) {
  check(PetscFPrintf(ranks, PETSC_STDERR, "Yoke warns: %s\n", message.c_str()));
}

}  // namespace yoke::petsc
