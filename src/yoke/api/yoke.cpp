#include <yoke/yoke.h>

#include "yoke/core/version.hpp"

const char* yoke_version() { return yoke::version().data(); }
