#include "yoke/methods/split/field.hpp"

#include <bit>
#include <cstdint>
#include <utility>

#include "yoke/methods/split/field_kernels.hpp"
#include "yoke/parts/vector_algebra.hpp"
#include "yoke/sparse/algebra/multiply.hpp"

namespace yoke {

FieldRows::FieldRows(const Matrix<double>& whole, const Vector<RowRole>& roles,
                     std::initializer_list<RowRole> wanted)
    : whole_rows_(whole.rows()) {
  const Layout& all = *whole.rows();
  unsigned bits = 0;
  for (const RowRole role : wanted) bits |= 1U << static_cast<unsigned>(role);
  std::vector<Buffer<Index>> starts;
  std::vector<Index> counts;
  for (int p = 0; p < all.parts(); ++p) {
    Buffer<Index>& flags = starts.emplace_back(all.device(p), all.rows(p) + std::size_t{1});
    launch(all.device(p), all.rows(p), FlagMembers{roles[p], bits, flags.data()});
    counts.push_back(counts_to_starts(all.device(p), flags));
  }
  row_at_ = Vector<Index>(all.with_rows(counts));
  Vector<GlobalIndex> numbers(whole.rows());
  for_each_row(all, [&](int p) {
    return NumberMembers{starts[p].data(), rows()->first(p), row_at_[p], numbers[p]};
  });

  const Exchange& halo = *whole.columns();
  halo.update(numbers);
  columns_ = std::make_shared<const Exchange>(rows(), [&](int p) {
    return std::span<const GlobalIndex>(numbers[p] + all.rows(p), halo.ghost_count(p));
  });
  for (int p = 0; p < all.parts(); ++p) {
    Index* places = place_of_.emplace_back(all.device(p), halo.seen(p)).data();
    launch(all.device(p), halo.seen(p), PlaceMembers{numbers[p], columns_->numbering(p), places});
  }
}

void FieldRows::gather(const Vector<double>& whole, Vector<double>& own,
                       const Vector<double>& factors) const {
  scratch(own, rows());
  for_each_row(*rows(), [&](int p) {
    return GatherField{row_at(p), factors[p], whole[p], own[p]};
  });
}

Vector<double> FieldRows::gathered(const Vector<double>& whole) const {
  Vector<double> own;
  gather(whole, own);
  return own;
}

void FieldRows::scatter(const Vector<double>& own, Vector<double>& whole) const {
  for_each_row(*rows(), [&](int p) { return ScatterField{row_at(p), own[p], whole[p]}; });
}

std::optional<std::vector<Index>> FieldRows::given_order(
    const std::optional<std::vector<Index>>& given) const {
  if (!given) return std::nullopt;
  std::vector<Index> numbers;
  for (int p = 0; p < rows()->parts(); ++p) {
    const GlobalIndex first = whole_rows_->first(p) - whole_rows_->first(0);
    for (const Index row : read_values(rows()->device(p), row_at(p), rows()->rows(p))) {
      numbers.push_back((*given)[first + row]);
    }
  }
  // A bit for each of the user's rows says whether it is a member. The ranks add up their bits.
  constexpr int bits = 32;
  std::vector<double> words(whole_rows_->total() / bits + 1);
  for (const Index number : numbers) words[number / bits] += std::uint32_t{1} << number % bits;
  rows()->ranks().reduce(words, static_cast<int>(words.size()));
  std::vector<Index> before{0};
  for (const double word : words)
    before.push_back(before.back() + std::popcount(static_cast<std::uint64_t>(word)));
  for (Index& number : numbers) {
    const auto word = static_cast<std::uint64_t>(words[number / bits]);
    number =
        before[number / bits] + std::popcount(word & ((std::uint64_t{1} << number % bits) - 1));
  }
  return numbers;
}

Matrix<double> extract_block(const Matrix<double>& whole, const BlockChoice& choice) {
  const LayoutPtr& rows = choice.rows != nullptr ? choice.rows->rows() : whole.rows();
  std::vector<MatrixPart<double>> parts;
  for (int p = 0; p < whole.parts(); ++p) {
    Device& device = whole.device(p);
    Buffer<Index> counts(device, rows->rows(p) + std::size_t{1});
    CopyRowOfBlock copy{whole[p],
                        choice.rows != nullptr ? choice.rows->row_at(p) : nullptr,
                        choice.columns != nullptr ? choice.columns->place_of(p) : nullptr,
                        choice.factors != nullptr ? (*choice.factors)[p] : nullptr,
                        choice.keeps_zeros,
                        choice.has_identity,
                        counts.data()};
    launch(device, rows->rows(p), copy, whole.lanes(2));
    const auto& part = parts.emplace_back(allocate_rows<double>(device, std::move(counts)));
    if (part.values.size() == 0) continue;
    copy.column_of = part.column_of.data();
    copy.values = part.values.data();
    launch(device, rows->rows(p), copy, whole.lanes(2));
  }
  return {rows, choice.columns != nullptr ? choice.columns->columns() : whole.columns(),
          std::move(parts)};
}

Matrix<double> eliminate_others(const Matrix<double>& whole, const FieldRows& field,
                                const Vector<double>& weights, const Vector<double>& factors) {
  // It is one product: the field's rows of K, times [I; -diag(weights) K_of].
  Vector<double> negated(weights.layout());
  combine(negated, {-1 * weights});
  return multiply(
      extract_block(whole, {.rows = &field, .factors = &factors, .keeps_zeros = true}),
      extract_block(whole, {.columns = &field, .factors = &negated, .has_identity = true}));
}

}  // namespace yoke
