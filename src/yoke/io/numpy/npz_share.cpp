#include "yoke/io/numpy/npz_share.hpp"

#include <algorithm>

#include "yoke/io/numpy/npz_members.hpp"
#include "yoke/io/sorted_rows.hpp"
#include "yoke/io/triplets.hpp"

namespace yoke::io {
namespace {

using Extents = std::vector<std::int64_t>;

NpyHeader header_of(const ZipReader& zip, std::string_view name) {
  return read_member(zip, name, [](NpyReader& npy) { return npy.header(); });
}

std::string sparse_format_of(const ZipReader& zip) {
  return read_member(zip, "format", [](NpyReader& npy) { return npy.read_word(); });
}

class ArchiveShare {
 public:
  ArchiveShare(const ZipReader& zip, const RowShare& share)
      : zip_(zip), share_(share), data_(header_of(zip, "data").shape) {}

  [[nodiscard]] HostMatrix from_csr() const {
    std::vector<GlobalIndex> starts = read_starts(share_.first, share_.rows, share_.total);
    const std::vector<Stretch> own{{starts.front(), starts.back() - starts.front()}};
    for (GlobalIndex& start : starts) start -= own[0].first;
    auto [column_of, pages] = read_columns("indices", own);
    Numbers numbers = read_values(own);
    HostMatrix matrix{share_.rows,
                      share_.total,
                      std::move(starts),
                      std::move(column_of),
                      std::move(numbers.values),
                      std::move(numbers.imaginary)};
    matrix.pages = std::move(pages);
    sort_and_sum_rows(matrix, share_.first);
    return matrix;
  }

  [[nodiscard]] HostMatrix from_coo() const {
    auto [rows, own] = find_own_entries("row");
    return gather(std::move(rows), read_columns("col", own), read_values(own));
  }

  [[nodiscard]] HostMatrix from_csc() const {
    auto [rows, own] = find_own_entries("indices");
    std::vector<GlobalIndex> columns;
    columns.reserve(rows.size());
    GlobalIndex column = -1;
    GlobalIndex start = 0;
    auto stretch = own.begin();
    const auto take_column = [&, last = own.end()](GlobalIndex end) {
      if (end < start || (column < 0 && end != 0)) refuse_starts();
      for (; stretch != last && stretch->first < end; ++stretch) {
        const GlobalIndex stop = stretch->first + stretch->count;
        columns.insert(columns.end(), std::min(stop, end) - std::max(stretch->first, start),
                       column);
        if (stop > end) break;
      }
      start = end;
      ++column;
    };
    read_member(zip_, "indptr", [&](NpyReader& npy) {
      npy.scan_integers(0, data_[0], [&](std::span<const double> ends) {
        for (const double end : ends) take_column(static_cast<GlobalIndex>(end));
      });
      if (start != data_[0]) refuse_starts();
    });
    return gather(std::move(rows), stored_columns(columns, share_.total), read_values(own));
  }

  [[nodiscard]] HostMatrix from_bsr() const {
    const GlobalIndex height = data_[1];
    const GlobalIndex width = data_[2];
    const std::vector<GlobalIndex> starts =
        read_starts(share_.first / height, share_.rows / height, share_.total / height);
    const Stretch own{starts.front(), starts.back() - starts.front()};
    const auto blocks = read_indices<GlobalIndex>("indices", {own}, share_.total / width);
    Numbers numbers = read_values({{own.first * height * width, own.count * height * width}});
    std::vector<Index> rows;
    std::vector<GlobalIndex> columns;
    for (std::size_t node = 0; node + 1 < starts.size(); ++node) {
      for (GlobalIndex block = starts[node]; block < starts[node + 1]; ++block) {
        for (GlobalIndex k = 0; k < height * width; ++k) {
          rows.push_back(static_cast<Index>(node * height + k / width));
          columns.push_back(blocks[block - own.first] * width + k % width);
        }
      }
    }
    return gather(std::move(rows), stored_columns(columns, share_.total), std::move(numbers));
  }

 private:
  struct OwnEntries {
    std::vector<Index> rows;
    std::vector<Stretch> places;
  };

  [[noreturn]] void refuse_starts() const {
    refuse("it must ascend from 0 to {}, the length of data.npy", data_[0]);
  }

  [[nodiscard]] std::vector<GlobalIndex> read_starts(GlobalIndex first, GlobalIndex count,
                                                     GlobalIndex total) const {
    return read_member(zip_, "indptr", [&](NpyReader& npy) {
      npy.select({{first, count + 1}});
      std::vector<GlobalIndex> starts = npy.read_integers<GlobalIndex>(0, data_[0]);
      if (!std::ranges::is_sorted(starts) || (first == 0 && starts.front() != 0) ||
          (first + count == total && starts.back() != data_[0])) {
        refuse_starts();
      }
      return starts;
    });
  }

  template <class Integer>
  [[nodiscard]] std::vector<Integer> read_indices(std::string_view name, std::vector<Stretch> own,
                                                  GlobalIndex count) const {
    return read_member(zip_, name, [&](NpyReader& npy) {
      npy.select(std::move(own));
      return npy.read_integers<Integer>(0, count - 1);
    });
  }

  [[nodiscard]] PagedColumns read_columns(std::string_view name, std::vector<Stretch> own) const {
    if (share_.total <= most_unpaged_columns)
      return {read_indices<Index>(name, std::move(own), share_.total), {}};
    return stored_columns(read_indices<GlobalIndex>(name, std::move(own), share_.total),
                          share_.total);
  }

  [[nodiscard]] Numbers read_values(std::vector<Stretch> own) const {
    return read_member(zip_, "data", [&](NpyReader& npy) {
      npy.select(std::move(own));
      return npy.read_numbers(sizeof(Index));
    });
  }

  /// From the array that has each entry's row.
  [[nodiscard]] OwnEntries find_own_entries(std::string_view name) const {
    OwnEntries own;
    GlobalIndex entry = 0;
    const auto take_row = [&](GlobalIndex row) {
      if (row < 0 || row >= share_.rows) return;
      own.rows.push_back(static_cast<Index>(row));
      if (own.places.empty() || own.places.back().first + own.places.back().count != entry)
        own.places.push_back({entry, 0});
      ++own.places.back().count;
    };
    read_member(zip_, name, [&](NpyReader& npy) {
      npy.scan_integers(0, share_.total - 1, [&](std::span<const double> rows) {
        for (const double row : rows)
          take_row(static_cast<GlobalIndex>(row) - share_.first), ++entry;
      });
    });
    return own;
  }

  [[nodiscard]] HostMatrix gather(std::vector<Index> rows, PagedColumns columns,
                                  Numbers numbers) const {
    std::deque<Triplets> batches;
    batches.push_back({std::move(rows), std::move(columns.stored), std::move(numbers)});
    HostMatrix matrix = gather_rows({share_.rows, 0}, batches, share_.first);
    matrix.columns = share_.total;
    matrix.pages = std::move(columns.pages);
    return matrix;
  }

  const ZipReader& zip_;
  RowShare share_;
  Extents data_;
};

}  // namespace

std::optional<GlobalIndex> divisible_npz_rows(const std::filesystem::path& path) {
  const ZipReader zip(path);
  if (!zip.holds("format.npy") || zip.holds("coords.npy")) return std::nullopt;
  const Extents size = read_member(zip, "shape", [](NpyReader& npy) {
    return npy.read_integers<GlobalIndex>(0, largest_exact_integer);
  });
  const NpyHeader data = header_of(zip, "data");
  if (size.size() != 2 || size[0] != size[1] || data.shape.empty()) return std::nullopt;
  const auto has_length = [&](std::string_view name, GlobalIndex length) {
    return header_of(zip, name).shape == Extents{length};
  };
  const auto is_compressed = [&](GlobalIndex outer) {
    return has_length("indptr", outer + 1) && has_length("indices", data.shape[0]);
  };
  const auto tiles = [&](GlobalIndex side) {
    return side > 0 && size[0] % side == 0 && RowShare::step % side == 0;
  };
  const std::string format = sparse_format_of(zip);
  bool fits = data.shape.size() == (format == "bsr" ? 3 : 1);
  if (format == "coo") {
    fits = fits && has_length("row", data.shape[0]) && has_length("col", data.shape[0]);
  } else if (format == "bsr") {
    fits = fits && !data.fortran_order && tiles(data.shape[1]) && tiles(data.shape[2]) &&
           is_compressed(size[0] / data.shape[1]);
  } else {
    fits = fits && (format == "csr" || format == "csc") && is_compressed(size[0]);
  }
  return fits ? std::optional(size[0]) : std::nullopt;
}

HostMatrix read_npz_share(const std::filesystem::path& path, const RowShare& share) {
  const ZipReader zip(path);
  const ArchiveShare archive(zip, share);
  const std::string format = sparse_format_of(zip);
  return format == "csr"   ? archive.from_csr()
         : format == "csc" ? archive.from_csc()
         : format == "coo" ? archive.from_coo()
                           : archive.from_bsr();
}

}  // namespace yoke::io
