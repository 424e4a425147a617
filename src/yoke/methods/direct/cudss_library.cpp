#include "yoke/methods/direct/cudss_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "yoke/core/error.hpp"

namespace yoke::cudss {
namespace {

// The number is the major version, on which the binary interface depends.
constexpr const char* main_file = "libcudss.so.1";
constexpr const char* threading_file = "libcudss_mtlayer_gomp.so.1";

const char* given_folder() { return std::getenv("YOKE_CUDSS_DIR"); }

std::filesystem::path path_of(const char* file) {
  return given_folder() != nullptr ? std::filesystem::path(given_folder()) / file : file;
}

Library load() {
  void* const file = dlopen(path_of(main_file).c_str(), RTLD_NOW);
  const auto check = [](void* found) {
    if (found == nullptr) throw MethodError(fmt::format("cuDSS cannot be loaded: {}", dlerror()));
    return found;
  };
  check(file);
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(check(dlsym(file, name)));
  };
  Library found{};
  found.threading_layer = path_of(threading_file);
  // cuDSS closes it with each handle, and must not take OpenMP away from under its threads.
  dlopen(found.threading_layer.c_str(), RTLD_NOW);
  find(found.create, "cudssCreate");
  find(found.destroy, "cudssDestroy");
  find(found.set_stream, "cudssSetStream");
  find(found.set_threading_layer, "cudssSetThreadingLayer");
  find(found.set_kernel_cache, "cudssSetJitCacheDir");
  find(found.set_allocator, "cudssSetDeviceMemHandler");
  find(found.create_settings, "cudssConfigCreate");
  find(found.destroy_settings, "cudssConfigDestroy");
  find(found.set_setting, "cudssConfigSet");
  find(found.create_data, "cudssDataCreate");
  find(found.destroy_data, "cudssDataDestroy");
  find(found.set_datum, "cudssDataSet");
  find(found.get_datum, "cudssDataGet");
  find(found.create_sparse, "cudssMatrixCreateCsr");
  find(found.create_dense, "cudssMatrixCreateDn");
  find(found.destroy_matrix, "cudssMatrixDestroy");
  find(found.set_arrays, "cudssMatrixSetCsrPointers");
  find(found.execute, "cudssExecute");
  return found;
}

}  // namespace

bool is_installed() {
  std::error_code ignored;
  if (given_folder() != nullptr) {
    return *given_folder() != '\0' && std::filesystem::exists(path_of(main_file), ignored);
  }
  // The small library that comes with it stands in for it.
  static const bool is_found = dlopen(threading_file, RTLD_LAZY) != nullptr;
  return is_found;
}

const Library& library() {
  // It is never destroyed, since a solver may be a static object too.
  static const Library* const loaded = new Library(load());
  return *loaded;
}

}  // namespace yoke::cudss
