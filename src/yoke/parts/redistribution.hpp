#pragma once

#include "yoke/parts/shipment.hpp"
#include "yoke/parts/vector.hpp"

namespace yoke {

/// Consecutive rows that a part has in common with a piece of another layout.
struct SharedRows {
  int part;
  int piece;
  Index offset;  // In the part.
  Index rows;
};

/// By part, and then by piece: in the order of the rows.
std::vector<SharedRows> shared_rows(const Layout& own, const Layout& other);

/// Collective: copies a vector to one with the same rows in other parts.
template <class T>
void redistribute(const Vector<T>& from, Vector<T>& to) {
  const auto parcels = [](const Vector<T>& own, const Layout& other) {
    std::vector<Parcel> list;
    for (const SharedRows& shared : shared_rows(*own.layout(), other)) {
      list.push_back({other.rank_of(shared.piece), &own.layout()->device(shared.part),
                      const_cast<T*>(own[shared.part]) + shared.offset, shared.rows * sizeof(T)});
    }
    return list;
  };
  Shipment(from.layout()->ranks(), parcels(from, *to.layout()), parcels(to, *from.layout()))
      .finish();
}

}  // namespace yoke
