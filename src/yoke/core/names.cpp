#include "yoke/core/names.hpp"

namespace yoke {

std::span<const Named<Sweep>> names_for(Sweep) {
  static constexpr Named<Sweep> names[] = {{"forward", Sweep::forward},
                                           {"symmetric", Sweep::symmetric}};
  return names;
}

std::span<const Named<Ordering>> names_for(Ordering) {
  static constexpr Named<Ordering> names[] = {
      {"colour", Ordering::colour}, {"color", Ordering::colour}, {"natural", Ordering::natural}};
  return names;
}

std::span<const Named<Cycle>> names_for(Cycle) {
  static constexpr Named<Cycle> names[] = {
      {"v", Cycle::v}, {"w", Cycle::w}, {"f", Cycle::f}, {"full", Cycle::full}};
  return names;
}

std::span<const Named<Complement>> names_for(Complement) {
  static constexpr Named<Complement> names[] = {
      {"auto", Complement::automatic},      {"assembled", Complement::assembled},
      {"diagonal", Complement::diagonal},   {"commutator", Complement::commutator},
      {"augmented", Complement::augmented}, {"exact", Complement::exact}};
  return names;
}

std::span<const Named<Precision>> names_for(Precision) {
  static constexpr Named<Precision> names[] = {{"auto", Precision::automatic},
                                               {"double", Precision::double_precision},
                                               {"single", Precision::single_precision}};
  return names;
}

std::span<const Named<Strategy>> names_for(Strategy) {
  static constexpr Named<Strategy> names[] = {{"auto", Strategy::automatic},
                                              {"levels", Strategy::levels},
                                              {"overlap", Strategy::overlap},
                                              {"parts", Strategy::parts}};
  return names;
}

std::span<const Named<Format>> names_for(Format) {
  static constexpr Named<Format> names[] = {{"auto", Format::automatic},
                                            {"csr-scalar", Format::csr_scalar},
                                            {"csr-vector", Format::csr_vector},
                                            {"sliced", Format::sliced},
                                            {"jds", Format::jagged}};
  return names;
}

}  // namespace yoke
