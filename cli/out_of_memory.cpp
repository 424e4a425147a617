#include "out_of_memory.hpp"

#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "commands.hpp"
#include "yoke/core/control_groups.hpp"
#include "yoke/core/host_memory.hpp"

// Within a control group malloc never fails, and the process is killed instead. The program can
// check all its allocations, which the library must leave to its caller.
void* operator new(std::size_t bytes) {
  void* const memory = yoke::has_room_for(bytes) ? std::malloc(bytes > 0 ? bytes : 1) : nullptr;
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace yoke {
namespace {

std::terminate_handler usual_handler = nullptr;
bool is_guarded = false;

[[noreturn]] void end_with(const char* message) {
  std::fputs(message, stderr);
  std::_Exit(static_cast<int>(ExitCode::missing_resource));
}

/// OpenMP calls exit(1), which means "not converged", if it finds no room for a thread.
void end_if_openmp_gave_up() {
  if (is_guarded) end_with("yoke: out of memory under `ulimit`; fewer threads need less\n");
}

/// An exception cannot leave a parallel loop or a destructor.
void end_if_out_of_memory() {
  try {
    if (const std::exception_ptr error = std::current_exception()) std::rethrow_exception(error);
  } catch (const std::bad_alloc&) {
    end_with("yoke: out of memory\n");
  } catch (...) {
    usual_handler();
  }
  usual_handler();
}

}  // namespace

OutOfMemoryGuard::OutOfMemoryGuard() {
  // Reading them allocates, so it must be over before an allocation first asks for them.
  own_control_groups();
  usual_handler = std::set_terminate(end_if_out_of_memory);
  if (process_memory_bytes() == no_limit) return;
  is_guarded = true;
  std::atexit(end_if_openmp_gave_up);
#ifdef M_ARENA_MAX
  mallopt(M_ARENA_MAX, 1);  // A heap for each thread would reserve 64 MiB of the limit.
#endif
}

OutOfMemoryGuard::~OutOfMemoryGuard() { is_guarded = false; }

}  // namespace yoke
