#include "yoke/sparse/formats/runs.hpp"

#include "yoke/sparse/formats/runs_kernels.hpp"

namespace yoke {
namespace {

// A row outside runs costs more than it would in a sliced matrix.
constexpr double most_lone_share = 0.3;

template <class T>
class RunOperator final : public StoredOperator<T> {
 public:
  RunOperator(const Matrix<T>& matrix, const Vector<std::uint8_t>& repeats,
              const Vector<Index>& kinds)
      : StoredOperator<T>(*matrix.pattern()), matrix_(matrix) {
    for (int p = 0; p < matrix.parts(); ++p) {
      Device& device = matrix.device(p);
      const Index rows = matrix[p].rows;
      const Groups groups = group_by_key(device, kinds[p], rows, ClassifyRows::follows + 1);
      const std::vector<Index> starts = groups.starts.to_host();
      const Index runs = starts[ClassifyRows::alone];
      const Index lone = starts[ClassifyRows::follows] - runs;
      Part& part =
          parts_.emplace_back(Part{{device, std::size_t(runs)}, {device, std::size_t(lone)}});
      launch(device, runs,
             ListRuns{{repeats[p], rows}, matrix[p].starts, groups.order.data(), part.runs.data()});
      copy_values(device, part.lone_rows.data(), groups.order.data() + runs, lone);
      while (part.lanes < 32 && GlobalIndex{runs} * 2 * part.lanes < rows - lone) part.lanes *= 2;
    }
  }

 private:
  struct Part {
    Buffer<Run> runs;
    Buffer<Index> lone_rows;
    int lanes = 1;
  };

  void multiply_rows(int p, RowRange range, const T* x, const Finish<T>& finish) override {
    Device& device = matrix_.device(p);
    if (finish.is_batch) {
      return launch(device, range.end - range.begin,
                    CsrProduct<T, Batch<T>>{matrix_[p], x, finish, range.begin}, matrix_.lanes());
    }
    const Part& part = parts_[p];
    launch(device, static_cast<Index>(part.runs.size()),
           RunProduct<T>{matrix_[p], part.runs.data(), range, x, finish}, part.lanes);
    launch(device, static_cast<Index>(part.lone_rows.size()),
           ListedRowsProduct<T>{{matrix_[p], x, finish, 0, part.lone_rows.data()}, range},
           matrix_.lanes());
  }

  Matrix<T> matrix_;
  std::vector<Part> parts_;
};

}  // namespace

template <class T>
MatrixOperatorPtr<T> make_runs(const Matrix<T>& matrix) {
  const Layout& rows = *matrix.rows();
  Vector<std::uint8_t> repeats(matrix.rows());
  Vector<Index> kinds(matrix.rows());
  for_each_row(
      rows,
      [&](int p) {
        return MarkRepeats<T>{matrix[p], repeats[p]};
      },
      matrix.lanes());
  const Totals<1> lone = total_over_rows(rows, [&](int p) {
    return ClassifyRows{{repeats[p], rows.rows(p)}, kinds[p]};
  });
  if (lone[0] > most_lone_share * rows.total()) return nullptr;
  return std::make_shared<RunOperator<T>>(matrix, repeats, kinds);
}

template MatrixOperatorPtr<float> make_runs(const Matrix<float>&);
template MatrixOperatorPtr<double> make_runs(const Matrix<double>&);

}  // namespace yoke
