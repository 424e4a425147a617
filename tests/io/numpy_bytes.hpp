#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// NumPy's files, laid out from the formats' descriptions and with none of the library's code.
namespace yoke::io_test {

template <class Element>
std::string raw(const std::vector<Element>& elements) {
  const auto* begin = reinterpret_cast<const char*>(elements.data());
  return {begin, begin + elements.size() * sizeof(Element)};
}

std::string npy_with(std::string dictionary, std::string_view data, int version = 1);
std::string npy(std::string_view descr, std::string_view shape, std::string_view data,
                bool fortran_order = false);

using Members = std::map<std::string, std::string>;

struct ZipStyle {
  bool deflated = false;
  bool zip64 = false;
};

/// Each member's name gets ".npy".
std::string npz(const Members& members, ZipStyle style = {});

}  // namespace yoke::io_test
