#include <fmt/core.h>

#include <cstdio>
#include <new>

#include "command_line.hpp"
#include "yoke/core/error.hpp"

namespace {

using yoke::ExitCode;

int fail(ExitCode code, const char* message) {
  std::fprintf(stderr, "yoke: %s\n", message);
  return static_cast<int>(code);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return static_cast<int>(yoke::run_command_line(count, arguments));
  } catch (const yoke::InputError& error) {
    return fail(ExitCode::bad_input, error.what());
  } catch (const yoke::ResourceError& error) {
    return fail(ExitCode::missing_resource, error.what());
  } catch (const std::bad_alloc&) {
    return fail(ExitCode::missing_resource, "out of memory");
  } catch (const std::exception& error) {
    return fail(ExitCode::bug, fmt::format("internal error: {}", error.what()).c_str());
  }
}
