#include "yoke/stencil/compilers.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>
#include <optional>
#include <sstream>
#include <vector>

#include "yoke/core/cache_folder.hpp"
#include "yoke/core/error.hpp"

namespace yoke::stencil {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(text).str();
}

void write_file(const fs::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) throw ResourceError("cannot write " + path.string() + ": " + std::strerror(errno));
}

std::string digest_of(std::string_view text) {
  const std::string digits = std::to_string(std::hash<std::string_view>()(text));
  return std::string(20 - digits.size(), '0') + digits;
}

/// A binary in the cache. Its file ends in its whole recipe and its digest, so that neither another
/// recipe's nor a damaged one is taken for it. It is made in a folder of its own and then renamed,
/// so that runs which meet or are killed leave no half of it.
class CacheEntry {
 public:
  using Make = std::function<std::string(const fs::path& scratch)>;

  CacheEntry(const std::string& recipe, const Make& make) {
    const fs::path folder = cache_folder().empty() ? "" : fs::absolute(cache_folder() / "kernels");
    const std::string name = digest_of(recipe);
    path_ = folder / name;
    if (!folder.empty() && read(recipe)) return;

    std::error_code error;
    if (!folder.empty()) fs::create_directories(folder, error);
    const bool is_kept = !folder.empty() && scratch_.make_in(folder);
    if (!is_kept && !scratch_.make_in(fs::temp_directory_path(error))) {
      throw ResourceError("there is no folder to compile in; set YOKE_CACHE_DIR");
    }
    binary_ = make(scratch_.path);
    const fs::path draft = scratch_.path / name;
    write_file(draft, binary_ + recipe + digest_of(binary_));
    if (is_kept) fs::rename(draft, path_, error);
    if (!is_kept || error) path_ = draft;
  }

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const std::string& binary() const { return binary_; }

 private:
  struct Scratch {
    fs::path path;

    Scratch() = default;
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
      std::error_code error;
      if (!path.empty()) fs::remove_all(path, error);
    }

    bool make_in(const fs::path& folder) {
      std::string pattern = fs::absolute(folder / "yoke-draft-XXXXXX");
      if (mkdtemp(pattern.data()) != nullptr) path = pattern;
      return !path.empty();
    }
  };

  bool read(const std::string& recipe) {
    const std::string all = contents_of(path_);
    const std::size_t ending = recipe.size() + digest_of("").size();
    binary_ = all.substr(0, all.size() - std::min(ending, all.size()));
    return all == binary_ + recipe + digest_of(binary_);
  }

  Scratch scratch_;
  fs::path path_;
  std::string binary_;
};

/// Machines of a cluster share a home folder, and the code is for one kind of processor.
std::string processor() {
  std::ifstream lines("/proc/cpuinfo");
  std::string text;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    for (const char* key : {"model name", "flags", "Features", "CPU part", "cpu\t", "isa"}) {
      if (line.starts_with(key)) text += line;
    }
  }
  return text;
}

/// Runs a program with no shell, and returns whether it succeeded.
bool succeeds(std::vector<std::string> words, const fs::path& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw ResourceError("cannot start the C++ compiler '" + words[0] + "': " +
                        std::strerror(error) + "; install one with OpenMP, or name it in CXX");
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::vector<std::string> compiler_command() {
  const char* const named = std::getenv("CXX");
  std::vector<std::string> words;
  std::istringstream given(named != nullptr ? named : "");
  for (std::string word; given >> word;) words.push_back(word);
  if (words.empty()) words.emplace_back("c++");
  words.insert(words.end(),
               {"-std=c++17", "-O2", "-march=native", "-fno-math-errno", "-fno-trapping-math",
                "-fopenmp", "-fPIC", "-fvisibility=hidden", "-shared"});
  return words;
}

constexpr std::size_t longest_log = 2000;

/// NVRTC is loaded when it is needed, so that the program starts without it.
class Nvrtc {
 public:
  Nvrtc() {
#ifdef YOKE_NVRTC_NAME
    for (const char* path : {YOKE_NVRTC_NAME, YOKE_NVRTC_FOLDER "/" YOKE_NVRTC_NAME}) {
      library_ = dlopen(path, RTLD_NOW);
      if (library_ != nullptr) return;
    }
    throw ResourceError("a stencil on a GPU needs NVRTC; put the folder of " YOKE_NVRTC_NAME
                        " in LD_LIBRARY_PATH");
#else
    throw ResourceError("this build has no CUDA");
#endif
  }

  [[nodiscard]] std::string version() const {
    int major = 0;
    int minor = 0;
    call("nvrtcVersion", &major, &minor);
    return std::to_string(major) + "." + std::to_string(minor);
  }

  /// The newest compute capability that it knows and whose code runs on a GPU of `capability`.
  [[nodiscard]] int target_for(int capability) const {
    int count = 0;
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> known(count);
    call("nvrtcGetSupportedArchs", known.data());
    std::erase_if(known, [&](int target) { return target > capability; });
    if (known.empty()) {
      throw ResourceError("NVRTC " + version() + " cannot compile for a GPU as old as sm_" +
                          std::to_string(capability));
    }
    return std::ranges::max(known);
  }

  [[nodiscard]] std::string compile(const std::string& source, const std::string& architecture,
                                    bool is_ptx) const {
    void* program = nullptr;
    const char* const* const none = nullptr;
    const char* const options[] = {"--std=c++17", architecture.c_str()};
    if (call("nvrtcCreateProgram", &program, source.c_str(), "stencil.cu", 0, none, none) != 0) {
      throw ResourceError("NVRTC cannot start");
    }
    const bool fails = call("nvrtcCompileProgram", program, 2, options) != 0;
    const std::string get = fails ? "nvrtcGetProgramLog" : is_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN";
    std::size_t size = 0;
    call((get + "Size").c_str(), program, &size);
    std::string bytes(size, '\0');
    call(get.c_str(), program, bytes.data());
    call("nvrtcDestroyProgram", &program);
    if (fails)
      throw ResourceError("NVRTC cannot compile the kernels: " + bytes.substr(0, longest_log));
    return bytes;
  }

 private:
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  void* library_ = nullptr;
};

}  // namespace

RunSteps compile_for_cpu(const std::string& source) {
  std::vector<std::string> command = compiler_command();
  std::string recipe = source + processor();
  for (const std::string& word : command) recipe += " " + word;
  const CacheEntry entry(recipe, [&](const fs::path& scratch) {
    write_file(scratch / "kernels.cpp", source);
    command.insert(command.end(), {scratch / "kernels.cpp", "-o", scratch / "kernels.so"});
    if (!succeeds(command, scratch / "log")) {
      throw ResourceError("the C++ compiler '" + command[0] +
                          "' cannot compile the kernels; it needs "
                          "C++17 and OpenMP: " +
                          contents_of(scratch / "log").substr(0, longest_log));
    }
    return contents_of(scratch / "kernels.so");
  });
  void* const library = dlopen(entry.path().c_str(), RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, "run_stencil_steps") : nullptr;
  if (function == nullptr)
    throw ResourceError(std::string("cannot load the kernels: ") + dlerror());
  return reinterpret_cast<RunSteps>(function);
}

std::string compile_for_gpu(const std::string& source, int capability) {
  const Nvrtc nvrtc;
  const int target = nvrtc.target_for(capability);
  const bool is_ptx = target != capability;
  const std::string architecture =
      (is_ptx ? "--gpu-architecture=compute_" : "--gpu-architecture=sm_") + std::to_string(target);
  const auto compile = [&](const fs::path& /*scratch*/) {
    return nvrtc.compile(source, architecture, is_ptx);
  };
  return CacheEntry(source + architecture + nvrtc.version(), compile).binary();
}

}  // namespace yoke::stencil
