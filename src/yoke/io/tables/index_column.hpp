#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "yoke/io/files.hpp"

namespace yoke::io {

/// The letters that a heading starts with, in lower case.
std::string first_word(std::string_view name);

/// Whether there are several columns, and the first counts three rows or more from 0 or from 1.
bool starts_with_count(const HostArray& table);

/// Removes the columns that only number the rows, and their `names`. Those are one for
/// each column, or none. Refuses a column that could be either such an index or data.
void remove_index(HostArray& table, std::vector<std::string>& names, const ExpectedShape& expected);

}  // namespace yoke::io
