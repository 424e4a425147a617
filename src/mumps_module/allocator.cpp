// Where the module's symbols are bound before the process's, MUMPS would take the C library's
// allocator although the process has replaced it, as with tcmalloc or jemalloc. It would then free
// blocks of one with the other. So these lead its calls back to whichever the process uses.

#include <dlfcn.h>

#include <cstddef>

namespace {

/// RTLD_DEFAULT would search in the module's order, and find the functions below.
template <class Function>
Function* of_the_process(Function* /*own*/, const char* name) {
  static void* const process = dlopen(nullptr, RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(process, name));
}

}  // namespace

#define YOKE_FORWARD(name, ...)                           \
  static auto* const found = of_the_process(name, #name); \
  return found(__VA_ARGS__)

#pragma GCC visibility push(default)
extern "C" {

void* malloc(std::size_t bytes) noexcept { YOKE_FORWARD(malloc, bytes); }
void* calloc(std::size_t count, std::size_t bytes) noexcept { YOKE_FORWARD(calloc, count, bytes); }
void* realloc(void* block, std::size_t bytes) noexcept { YOKE_FORWARD(realloc, block, bytes); }
void free(void* block) noexcept { YOKE_FORWARD(free, block); }
void* memalign(std::size_t step, std::size_t bytes) noexcept {
  YOKE_FORWARD(memalign, step, bytes);
}
void* aligned_alloc(std::size_t step, std::size_t bytes) noexcept {
  YOKE_FORWARD(aligned_alloc, step, bytes);
}
int posix_memalign(void** block, std::size_t step, std::size_t bytes) noexcept {
  YOKE_FORWARD(posix_memalign, block, step, bytes);
}
}
#pragma GCC visibility pop
