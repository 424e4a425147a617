#include "yoke/methods/split/subsystem.hpp"

#include <utility>

#include "yoke/core/settings_keys.hpp"
#include "yoke/sparse/algebra/scaling.hpp"

namespace yoke {

Subsystem::Subsystem(const Matrix<double>& matrix, int block_size,
                     const BuildRequest<double>& parent)
    : matrix_(matrix),
      position_{.precision = parent.precision(), .format = parent.format()},
      info_{.profile = [this]() -> const MatrixProfile& { return profile(); },
            .relaxed_block_size = [block_size] { return block_size; },
            .block_size = block_size,
            .as_stored = matrix,
            .entries = matrix.scalar_entries(),
            .placer = parent.info.placer} {}

const MatrixProfile& Subsystem::profile() const {
  if (!profile_) profile_ = profile_matrix(matrix_, info_.block_size);
  return *profile_;
}

void Subsystem::suspect_scaling() {
  if (!profile().symmetric) profile_->may_mix_units = true;
}

void Subsystem::inherit_modes(const MatrixInfo& parent, const FieldRows& field) {
  if (parent.near_null_space == nullptr) return;
  for (const Vector<double>& mode : *parent.near_null_space) {
    Vector<double> own = field.gathered(mode);
    // A constant pressure, for instance, is no mode of the velocities.
    if (largest_size(own) > 0) modes_.push_back(std::move(own));
  }
  if (!modes_.empty()) info_.near_null_space = &modes_;
}

void Subsystem::inherit_labels(const MatrixInfo& parent, const FieldRows& field) {
  info_.given_rows = [given = parent.given_rows, &field] { return field.given_order(given()); };
  if (parent.fields == nullptr) return;
  fields_ = field.gathered(*parent.fields);
  info_.fields = &fields_;
}

BuildRequest<double> Subsystem::request(const SolverSettings& settings) const {
  return {settings, {matrix_, make_operator(matrix_), profile().symmetric}, info_, position_};
}

SolverSettings nested_settings(const std::shared_ptr<const SolverSettings>& given,
                               const SolverSettings& usual) {
  if (!given) return usual;
  SolverSettings settings = *given;
  if (!settings.is_automatic()) return settings;
  for_each_key(usual, [&](std::string_view key, const auto&...) {
    if (key == "method" || !has_key(*given, key)) copy_key(key, usual, settings);
  });
  return settings;
}

template <class T>
SolverPtr<T> build_in_double(const BuildRequest<T>& request,
                             SolverPtr<double> (*build)(const BuildRequest<double>&)) {
  if constexpr (std::is_same_v<T, double>) {
    return build(request);
  } else {
    const Matrix<double> wide = scale<double>({}, request.system.matrix, {});
    MatrixInfo info = request.info;
    info.as_stored = wide;
    info.may_be_updated = false;
    return std::make_unique<Rescaled<T, double>>(
        request.system.product, identity_blocks(*wide.rows(), 1),
        build({request.settings,
               {wide, make_operator(wide), request.system.symmetric},
               info,
               request.position}),
        Vector<double>());
  }
}

template SolverPtr<float> build_in_double(const BuildRequest<float>&,
                                          SolverPtr<double> (*)(const BuildRequest<double>&));
template SolverPtr<double> build_in_double(const BuildRequest<double>&,
                                           SolverPtr<double> (*)(const BuildRequest<double>&));

}  // namespace yoke
