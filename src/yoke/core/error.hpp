#pragma once

#include <stdexcept>

namespace yoke {

/// Bad input or usage (exit 2). The message names the file, the line or key, and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A missing device, or too little memory or disk (exit 3).
class ResourceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A method that cannot be set up on this matrix. A solve ends with exit 1, or tries another.
class MethodError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The user's callback asked to stop.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace yoke
