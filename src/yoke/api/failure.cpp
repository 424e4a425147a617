#include "yoke/api/failure.hpp"

#include <new>

#include "yoke/core/error.hpp"
#include "yoke/yoke.h"

namespace yoke {

int code_of_error(std::string& message) noexcept {
  const auto fail = [&](int code, const char* text) {
    try {
      message = text;
    } catch (const std::bad_alloc&) {
      message.clear();
    }
    return code;
  };
  try {
    throw;
  } catch (const InputError& error) {
    return fail(YOKE_BAD_INPUT, error.what());
  } catch (const ResourceError& error) {
    return fail(YOKE_NO_RESOURCE, error.what());
  } catch (const std::bad_alloc&) {
    return fail(YOKE_NO_RESOURCE, "out of memory");
  } catch (const MethodError& error) {
    return fail(YOKE_NOT_CONVERGED, error.what());
  } catch (const Stopped& error) {
    return fail(YOKE_STOPPED, error.what());
  } catch (const std::exception& error) {
    return fail(YOKE_INTERNAL_ERROR, error.what());
  } catch (...) {
    return fail(YOKE_INTERNAL_ERROR, "a callback threw an exception");
  }
}

}  // namespace yoke
