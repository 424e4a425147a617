#include "yoke/staging/function_operator.hpp"

#include "yoke/staging/staging_kernels.hpp"

namespace yoke {
namespace {

class FunctionOperator final : public MatrixOperator<double> {
 public:
  FunctionOperator(UserFunction function, const Staging& staging, LayoutPtr layout,
                   std::optional<int> node_rows)
      : MatrixOperator(std::move(layout)),
        function_(std::move(function)),
        staging_(staging),
        node_rows_(node_rows) {}

  void multiply(const Vector<double>& x, Vector<double>& out,
                const Update<double>& update) override {
    // A method may have queued more iterations than it needs, and the user must not see those.
    const int* skips = rows()->device(0).skip_flag();
    if (skips != nullptr && read_value(rows()->device(0), skips) != 0) return;
    const Vector<double> product = call(x);
    for_each_row(*rows(), [&](int p) {
      return FinishProduct{product[p], finish_of(update, out, p)};
    });
    if (!update.dots.cross.empty()) dot(out, *update.other, update.dots);
  }

 private:
  Vector<double> call(const Vector<double>& x) {
    if (!node_rows_ && staging_.is_in_place(function_.memory, *rows())) {
      Vector<double> y(rows());
      call_on(rows()->device(0), x[0], y[0]);
      return y;
    }
    Device& memory = function_.memory != nullptr ? *function_.memory : *host_;
    const Buffer<double> given_x(memory, staging_.given_rows());
    const Buffer<double> given_y(memory, staging_.given_rows());
    staging_.take_back({&x, 1}, as_callers(given_x.data()));
    if (node_rows_ && !function_.is_complex) {
      call_on_parts(memory, given_x.data(), given_y.data());
    } else {
      call_on(memory, given_x.data(), given_y.data());
    }
    return std::move(staging_.bring(as_callers(given_y.data()), rows())[0]);
  }

  [[nodiscard]] CallerArray as_callers(double* values) const {
    return {.values = values,
            .rows = staging_.given_rows(),
            .columns = 1,
            .device = function_.memory,
            .is_complex = node_rows_.has_value(),
            .node_rows = node_rows_.value_or(1)};
  }

  /// The function is real, so it gets the real parts of a complex x, and then the imaginary parts.
  void call_on_parts(Device& memory, double* x, double* y) {
    const Index count = staging_.given_rows() / 2;
    const Buffer<double> x_part(memory, count);
    const Buffer<double> y_part(memory, count);
    for (Index part = 0; part < 2; ++part) {
      launch(memory, count, ReadColumn{{x, count, 2, &memory, true}, part, x_part.data(), {}});
      call_on(memory, x_part.data(), y_part.data());
      launch(memory, count, WriteColumn{{y, count, 2, &memory, true}, part, y_part.data(), {}});
    }
    memory.wait();
  }

  void call_on(Device& memory, const double* x, double* y) {
    // The function may wait for other ranks, so none may enter it while another has failed.
    rows()->ranks().meet();
    memory.wait();
    const auto apply = [&] { function_.apply(x, y); };
    // The debug device's memory traps outside its own queue.
    memory.kind() == DeviceKind::cuda ? apply() : as_host(memory).run(apply);
    memory.wait_for_all();
  }

  UserFunction function_;
  const Staging& staging_;
  std::optional<int> node_rows_;
  std::unique_ptr<Device> host_ = make_cpu_device(1);
};

}  // namespace

MatrixOperatorPtr<double> make_function_operator(UserFunction function, const Staging& staging,
                                                 LayoutPtr rows, std::optional<int> node_rows) {
  return std::make_shared<FunctionOperator>(std::move(function), staging, std::move(rows),
                                            node_rows);
}

}  // namespace yoke
