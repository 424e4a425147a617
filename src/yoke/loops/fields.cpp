#include "yoke/loops/fields.hpp"

#include <cstring>

#include "yoke/loops/sum_kernels.hpp"
#include "yoke/parts/redistribution.hpp"

namespace yoke {

Vector<Word> words_on(const Exchange& rows, int width) {
  Vector<Word> words(rows.layout()->widened(width));
  for (int p = 0; p < rows.layout()->parts(); ++p)
    words.ghosts(p, std::size_t(rows.ghost_count(p)) * width);
  return words;
}

DeviceField::DeviceField(FieldKind kind, const Exchange& rows)
    : FieldKind(std::move(kind)), values(words_on(rows, words())) {
  for (int p = 0; p < rows.layout()->parts(); ++p) {
    launch(rows.layout()->device(p), rows.seen(p) * words(), ClearWords{values[p]});
  }
}

void DeviceField::set(const Exchange& rows, std::span<const Index> users, const void* whole) {
  const std::size_t width = words();
  for (int p = 0; p < rows.layout()->parts(); ++p) {
    const LocalNumbering numbering = rows.host_numbering(p);
    std::vector<Word> own(rows.seen(p) * width);
#pragma omp parallel for
    for (Index row = 0; row < rows.seen(p); ++row) {
      std::memcpy(&own[row * width],
                  static_cast<const Word*>(whole) + users[numbering.global(row)] * width,
                  width * sizeof(Word));
    }
    write_values(rows.layout()->device(p), values[p], own.data(), own.size());
  }
}

void DeviceField::get(std::span<const Index> users, Device& cpu, void* whole) const {
  const std::size_t width = words();
  const Index rows = values.layout()->ranks().is_first() ? static_cast<Index>(users.size()) : 0;
  Vector<Word> gathered(values.layout()->with_one_part(cpu, rows)->widened(words()));
  redistribute(values, gathered);
#pragma omp parallel for
  for (Index row = 0; row < rows; ++row) {
    std::memcpy(static_cast<Word*>(whole) + users[row] * width, gathered[0] + row * width,
                width * sizeof(Word));
  }
}

Vector<Word> DeviceField::moved_to(const Exchange& rows) const {
  Vector<Word> moved = words_on(rows, words());
  redistribute(values, moved);
  rows.update(moved);
  return moved;
}

}  // namespace yoke
