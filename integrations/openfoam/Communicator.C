// MPI is found at run time, so one build of the plug-in serves whichever Pstream is loaded.
#include "Communicator.H"

#include <dlfcn.h>
#include <yoke/yoke.h>

#include "UPstream.H"
#include "error.H"

namespace Foam::yoke_foam {
namespace {

const char* file_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fname : "";
}

/// Looks only in the library that holds `function`, and in those that it was linked with.
template <class Function>
void* symbol_beside(Function* function, const char* name) {
  void* library = dlopen(file_holding(reinterpret_cast<void*>(function)), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  void* symbol = dlsym(library, name);
  dlclose(library);
  return symbol;
}

/// With two MPIs in a process, Yoke's first call would crash.
void require_one_mpi() {
  const void* of_yoke = symbol_beside(&yoke_version, "PMPI_Init");
  const void* of_foam = symbol_beside(&UPstream::Communicator::lookup, "PMPI_Init");
  if (of_yoke == of_foam) return;
  FatalErrorInFunction << "Yoke and OpenFOAM must use the same MPI to run in parallel." << nl
                       << "    OpenFOAM uses " << file_holding(of_foam) << nl << "    Yoke uses "
                       << (of_yoke != nullptr ? file_holding(of_yoke) : "no MPI") << nl
                       << "Build Yoke again, with MPICC set to the mpicc of OpenFOAM's MPI."
                       << exit(FatalError);
}

}  // namespace

int handle_of_communicator(label communicator) {
  require_one_mpi();
  const auto handle = UPstream::Communicator::lookup(communicator).value();
  // Where handles are integers already, as in MPICH, the conversion may be only a macro.
  void* convert = symbol_beside(&UPstream::Communicator::lookup, "MPI_Comm_c2f");
  if (convert == nullptr) return static_cast<int>(handle);
  return reinterpret_cast<int (*)(std::intptr_t)>(convert)(handle);
}

}  // namespace Foam::yoke_foam
