#include "yoke/sparse/algebra/multiply.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>
#include <thread>

#include "yoke/core/error.hpp"
#include "yoke/sparse/block_shape.hpp"
#include "yoke/sparse/distribution/overlap.hpp"
#include "yoke/sparse/small_sort.hpp"

// On the host: Gustavson, "Two fast algorithms for sparse matrices". Whether a column is new to a
// row is a coin toss to the branch predictor, so the inner loops have no branch.
namespace yoke {
namespace {

constexpr GlobalIndex entries_per_task = 8192;
// Aggregates reach further into a neighbouring part than the entries of the matrix do.
constexpr double spare_halos = 2;
constexpr double most_spare = 0.5;

/// One thread's rows of a product, from when they are computed until their place is known.
template <class T, class Shape>
class RowBatch {
 public:
  RowBatch(MatrixView<T> a, MatrixView<T> b, Shape shape, ColumnOrder order)
      : a_(a),
        b_(b),
        shape_(shape),
        order_(order),
        last_row_(b.columns + std::size_t{1}, -1),
        sums_(last_row_.size() * size()) {}

  [[nodiscard]] std::size_t entries() const { return entries_; }
  /// Starts on new rows. Those so far stay for `write_held`.
  void hold() {
    std::swap(columns_, held_columns_);
    std::swap(values_, held_values_);
    held_entries_ = std::exchange(entries_, 0);
  }

  void add(Index i) {
    const bool is_short = b_.entries <= 4 * GlobalIndex{b_.rows};
    const std::size_t terms = is_short ? list_terms<4>(i) : list_terms<16>(i);
    const std::size_t room = entries_ + std::min<std::size_t>(terms, b_.columns) + 1;
    if (columns_.size() < room) columns_.resize(2 * room), values_.resize(2 * room * size());

    const std::span row(columns_.data() + entries_, sum_terms(i, terms));
    if (order_ == ColumnOrder::ascending)
      for_each_rank(row, [&](Index column, Index /*place*/, Index rank) { row[rank] = column; });
    T* const sums = sums_.data();
    T* out = values_.data() + entries_ * size();
    for (const Index column : row) {
      for (std::size_t v = 0; v < size(); ++v) *out++ = sums[column * size() + v];
    }
    for (const Index column : row) {
      for (std::size_t v = 0; v < size(); ++v) sums[column * size() + v] = 0;
    }
    entries_ += row.size();
  }

  void write_held(MatrixPart<T>& c, std::size_t start) const {
    std::copy_n(held_columns_.data(), held_entries_, c.column_of.data() + start);
    std::copy_n(held_values_.data(), held_entries_ * size(), c.values.data() + start * size());
  }

 private:
  static constexpr bool is_scalar = Shape::most_values == 1;
  static constexpr std::ptrdiff_t lead = 16;  // Rows of b are fetched so many entries of a ahead.
  static constexpr int together = 8;          // So many terms are added at a time.

  struct Factors {
    Index of_a;
    Index of_b;
  };
  using Term = std::conditional_t<is_scalar, T, Factors>;

  [[nodiscard]] std::size_t size() const { return shape_.rows * shape_.columns; }

  /// Rows of b are short and of any length, so their entries are listed in whole groups, and the
  /// work on them is then one long loop.
  template <Index Group>
  std::size_t list_terms(Index i) {
    const MatrixView<T> a = a_;
    const MatrixView<T> b = b_;
    std::size_t count = 0;
    std::size_t room = terms_.size();
    for (Index k = a.starts[i], end = a.starts[i + 1]; k < end; ++k) {
      if (k < a.entries - 2 * lead) fetch_ahead<Group>(a.column_of + k);
      const Index first = b.starts[a.column_of[k]];
      const Index length = b.starts[a.column_of[k] + 1] - first;
      if (count + length + Group + together > room) {
        room = 2 * (count + length + Group + together);
        terms_.resize(room), term_columns_.resize(room);
      }
      if (first + length > b.entries - Group) [[unlikely]] {
        for (Index done = 0; done < length; ++done) list<1>(k, first + done, count + done);
      } else {
        Index done = 0;
        do list<Group>(k, first + done, count + done);
        while ((done += Group) < length);
      }
      count += length;
    }
    return count;
  }

  /// Rows of b lie anywhere in memory, and waiting for them would take half of the time.
  template <Index Group>
  void fetch_ahead(const Index* rows) const {
    constexpr GlobalIndex last = Group - 1;
    prefetch(b_.starts + rows[2 * lead], 0);
    const Index first = b_.starts[rows[lead]];
    const T* const values = b_.values + first * std::size_t(shape_.inner * shape_.columns);
    prefetch(b_.column_of + first, 0);
    prefetch(values, 0);
    if constexpr (Group > 4) {
      prefetch(b_.column_of + first, last * sizeof(Index));
      prefetch(values, last * sizeof(T));
    }
  }

  template <Index Group>
  void list(Index of_a, Index of_b, std::size_t place) {
    Term* const terms = terms_.data() + place;
    const T* const values = b_.values + of_b;
    Index* const columns = term_columns_.data() + place;
    const Index* const given = b_.column_of + of_b;
    const T factor = a_.values[of_a];
#pragma omp simd
    for (Index g = 0; g < Group; ++g) {
      columns[g] = given[g];
      if constexpr (is_scalar) {
        terms[g] = factor * values[g];
      } else {
        terms[g] = {of_a, of_b + g};
      }
    }
  }

  /// Appends the distinct columns, and returns their number. A read may have to wait for the
  /// addresses of all earlier writes, so none of those depends on a read just before it: columns
  /// are read several at a time, and the new ones are marked in a word and listed later.
  [[gnu::noinline]] std::size_t sum_terms(Index i, std::size_t count) {
    if (count == 0) return 0;
    Index* const columns = term_columns_.data();
    Index* const last_row = last_row_.data();
    Index* const distinct = columns_.data() + entries_;
    // Terms past the last fall in a column past the last.
    std::fill_n(columns + count, together, b_.columns);
    last_row[b_.columns] = i;
    const Term* const terms = terms_.data();
    T* const sums = sums_.data();
    std::size_t found = 0;
    for (std::size_t t = 0; t < count;) {
      std::uint64_t marks = 0;
      for (const std::size_t end = std::min(count, t + 64); t < end; t += together) {
        std::uint64_t pairs[together / 2];  // Or they would not fit the registers.
        for (int k = 0; k < together / 2; ++k) std::memcpy(pairs + k, columns + t + 2 * k, 8);
        asm("" : "+r"(pairs[0]), "+r"(pairs[1]), "+r"(pairs[2]), "+r"(pairs[3]));
        for (int k = 0; k < together; ++k) {
          const auto column = static_cast<std::uint32_t>(pairs[k / 2] >> (k % 2 * 32));
          marks += marks + std::uint64_t{std::exchange(last_row[column], i) != i};
          if constexpr (is_scalar) sums[column] += terms[t + k];
        }
      }
      for (; marks != 0; marks &= marks - 1)
        distinct[found++] = columns[t - 1 - std::countr_zero(marks)];
    }
    if constexpr (!is_scalar) {
      const Shape shape = shape_;
      for (std::size_t t = 0; t < count; ++t) {
        add_product(shape, a_.values + std::size_t(terms[t].of_a) * shape.rows * shape.inner,
                    b_.values + std::size_t(terms[t].of_b) * shape.inner * shape.columns,
                    sums + columns[t] * size());
      }
    }
    return found;
  }

  MatrixView<T> a_;
  MatrixView<T> b_;
  Shape shape_;
  ColumnOrder order_;
  std::vector<Index> last_row_;
  std::vector<T> sums_;
  std::vector<Index> term_columns_;
  std::vector<Term> terms_;
  std::vector<Index> columns_;
  std::vector<T> values_;
  std::size_t entries_ = 0;
  std::vector<Index> held_columns_;
  std::vector<T> held_values_;
  std::size_t held_entries_ = 0;
};

/// Somewhat more than the product's entries, as a rule, from one row in every few.
template <class T, class Shape>
std::size_t guess_entries(MatrixView<T> a, MatrixView<T> b, Shape shape) {
  const Index step = std::max(16, a.rows / 1024);
  RowBatch<T, Shape> sample(a, b, shape, ColumnOrder::any);
  for (Index first = 0; first < a.rows; first += step) {
    sample.add(first + static_cast<Index>(hash_of(first) % std::min(step, a.rows - first)));
  }
  const double doubt = 0.02 + 2 * std::sqrt(step / (1.0 + a.rows));
  return static_cast<std::size_t>((1 + doubt) * step * sample.entries());
}

/// Returns the number of entries. If `c` has no room for them, its content is of no use.
template <class T, class Shape>
std::size_t fill_rows(MatrixView<T> a, MatrixView<T> b, Shape shape, ColumnOrder order, int threads,
                      MatrixPart<T>& c) {
  // Tasks of about equal work keep the threads from waiting for their turn.
  const Index rows_per_task = std::max<GlobalIndex>(1, entries_per_task * a.rows / (1 + a.entries));
  const GlobalIndex tasks = divide_up<GlobalIndex>(a.rows, rows_per_task);
  const auto first_row = [&](GlobalIndex task) {
    return static_cast<Index>(std::min<GlobalIndex>(task * rows_per_task, a.rows));
  };
  // One more than each task's entries, once it is done.
  std::vector<std::atomic<std::size_t>> sizes(tasks);
  std::atomic<GlobalIndex> next_task = 0;
  Index* const starts = c.starts.data();
  starts[0] = 0;
#pragma omp parallel num_threads(threads) if (tasks > 1)
  {
    RowBatch<T, Shape> batch(a, b, shape, order);
    GlobalIndex summed = 0;
    std::size_t start = 0;
    // A thread writes a task's rows after its next task, when the earlier ones are likely done.
    for (GlobalIndex held = -1, task = 0; held < tasks; held = task) {
      task = next_task++;
      for (Index i = first_row(task); i < first_row(task + 1); ++i) {
        batch.add(i);
        starts[i + 1] = static_cast<Index>(batch.entries());
      }
      if (task < tasks) sizes[task] = batch.entries() + 1;
      for (; summed < held; ++summed) {
        while (sizes[summed] == 0) std::this_thread::yield();
        start += sizes[summed] - 1;
      }
      if (held >= 0 && start + sizes[held] - 1 <= c.column_of.size()) {
        for (Index i = first_row(held); i < first_row(held + 1); ++i)
          starts[i + 1] += static_cast<Index>(start);
        batch.write_held(c, start);
      }
      batch.hold();
    }
  }
  return std::accumulate(sizes.begin(), sizes.end(), std::size_t{0}) - tasks;
}

/// Counting the entries first would cost nearly as much as computing them, so room is guessed.
template <class T, class Shape>
MatrixPart<T> multiply_on_host(HostDevice& host, MatrixView<T> a, MatrixView<T> b, Shape shape,
                               ColumnOrder order, double spare) {
  const std::size_t size = shape.rows * shape.columns;
  constexpr std::size_t most = std::numeric_limits<Index>::max();
  std::size_t entries = 0;
  host.run([&] { entries = std::min<double>(most, (1 + spare) * guess_entries(a, b, shape)); });
  for (host.wait(); entries <= most;) {
    MatrixPart<T> c{Buffer<Index>(host, a.rows + 1), Buffer<Index>(host, entries),
                    Buffer<T>(host, entries * size)};
    host.run([&] { entries = fill_rows(a, b, shape, order, host.threads(), c); });
    host.wait();
    if (entries > c.column_of.size()) continue;
    c.column_of.shorten(entries);
    c.values.shorten(entries * size);
    return c;
  }
  throw ResourceError("a part would exceed 2^31 entries: raise placement.parts");
}

/// Each part of b has a row for each column of a, ghosts too.
template <class T>
Matrix<T> multiply_locally(const Matrix<T>& a, const Matrix<T>& b, ColumnOrder order) {
  const bool expects_ghost_rows = order == ColumnOrder::any;
  // A GPU searches the rows of a right factor of blocks, and may get some from a CPU.
  if (a.block_rows() * b.block_values() > 1 && a.rows()->pieces() > 1)
    order = ColumnOrder::ascending;
  const auto multiply_rows = [&](int p) {
    const double halo = a.columns()->ghost_count(p) / (1.0 + a.columns()->layout()->rows(p));
    const double spare = expects_ghost_rows ? std::min(most_spare, spare_halos * halo) : 0;
    return multiply_part(a.device(p), a[p], b[p], order, spare);
  };
  return {a.rows(), b.columns(), one_for_each_part(*a.rows(), multiply_rows), a.block_rows(),
          b.block_columns()};
}

}  // namespace

template <class T>
MatrixPart<T> multiply_part(Device& device, MatrixView<T> a, MatrixView<T> b, ColumnOrder order,
                            double spare) {
  if constexpr (with_cuda) {
    if (device.kind() == DeviceKind::cuda) return cuda::multiply(device, a, b, order, spare);
  }
  MatrixPart<T> c;
  with_shape({a.block_rows, a.block_columns, b.block_columns},
             [&](auto shape) { c = multiply_on_host(as_host(device), a, b, shape, order, spare); });
  return c;
}

template <class T>
Matrix<T> multiply(const Matrix<T>& a, Matrix<T> b, ColumnOrder order) {
  b = with_ghost_rows(std::move(b), *a.columns());
  return multiply_locally(a, b, order);
}

template <class T>
Matrix<T> multiply_keeping(const Matrix<T>& a, Matrix<T>& b, ColumnOrder order) {
  Matrix<T> product;
  lend_with_ghost_rows<T>(b, *a.columns(), [&](const Matrix<T>& overlap) {
    product = multiply_locally(a, overlap, order);
  });
  return product;
}

template Matrix<float> multiply_keeping(const Matrix<float>&, Matrix<float>&, ColumnOrder);
template Matrix<double> multiply_keeping(const Matrix<double>&, Matrix<double>&, ColumnOrder);
template MatrixPart<double> multiply_part(Device&, MatrixView<double>, MatrixView<double>,
                                          ColumnOrder, double);
template Matrix<float> multiply(const Matrix<float>&, Matrix<float>, ColumnOrder);
template Matrix<double> multiply(const Matrix<double>&, Matrix<double>, ColumnOrder);

}  // namespace yoke
