// Preloaded, it shows a process the files `cgroup` and `mountinfo` of the folder FAKE_PROCESS as
// its own. Each group's use of memory is then what the process really holds.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

namespace {

std::string held_bytes() {
  long size = 0;
  long resident = 0;
  long of_files = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> of_files;
  return std::to_string((resident - of_files) * sysconf(_SC_PAGESIZE));
}

FILE* file_with(const std::string& text) {
  FILE* const file = fdopen(memfd_create("control group", 0), "w+");
  std::fputs(text.c_str(), file);
  std::fseek(file, 0, SEEK_SET);
  return file;
}

}  // namespace

// This is what std::ifstream calls.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] FILE* fopen64(const char* name, const char* mode) {
  const auto real = reinterpret_cast<decltype(&fopen64)>(dlsym(RTLD_NEXT, "fopen64"));
  const char* const folder = std::getenv("FAKE_PROCESS");
  const std::string path = name;
  if (folder == nullptr) return real(name, mode);
  if (path == "/proc/self/cgroup" || path == "/proc/self/mountinfo")
    return real((folder + path.substr(path.rfind('/'))).c_str(), mode);
  if (path.ends_with("/memory.current")) return file_with(held_bytes());
  if (path.ends_with("/memory.stat")) return file_with("anon " + held_bytes());
  return real(name, mode);
}
