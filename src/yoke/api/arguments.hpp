#pragma once

#include <string_view>

#include "yoke/api/handle.hpp"

namespace yoke {

/// Turns the sizes, pointers and flags of one C call into checked descriptions of its arrays.
/// Throws InputError.
class Arguments {
 public:
  Arguments(Handle& handle, int flags);

  [[nodiscard]] bool has(int flag) const { return (flags_ & flag) != 0; }
  [[nodiscard]] Transposition transposition() const;

  [[nodiscard]] static Index count(std::string_view name, GlobalIndex value);
  [[nodiscard]] GivenValues values(GlobalIndex entries, const double* data) const;
  [[nodiscard]] GivenMatrix matrix(bool is_coo, GlobalIndex rows, GlobalIndex entries,
                                   const void* row_indices, const void* column_of,
                                   const double* data) const;
  [[nodiscard]] GivenMatrix blocks(GlobalIndex rows, GlobalIndex entries, int size,
                                   const void* row_starts, const void* column_of,
                                   const double* data) const;
  [[nodiscard]] CallerArray dense(std::string_view name, GlobalIndex rows, int columns,
                                  const double* data) const;
  /// A finite copy in host memory, or nothing for a null pointer.
  [[nodiscard]] std::optional<HostArray> hint(std::string_view name, GlobalIndex rows, int columns,
                                              const double* data) const;
  /// The same for a column of integers.
  [[nodiscard]] std::optional<HostArray> integers(GlobalIndex rows, const void* data) const;
  /// The same for compressed rows that have `columns`.
  [[nodiscard]] std::optional<HostMatrix> sparse_hint(std::string_view name, GlobalIndex rows,
                                                      GlobalIndex columns, GlobalIndex entries,
                                                      const void* row_starts, const void* column_of,
                                                      const double* data) const;

 private:
  [[nodiscard]] Device* memory_of(std::initializer_list<const void*> arrays) const;

  Handle& handle_;
  int flags_;
};

}  // namespace yoke
