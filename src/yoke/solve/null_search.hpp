#pragma once

#include "yoke/methods/krylov/krylov.hpp"
#include "yoke/solve/system_profile.hpp"

// Null vectors that the graph of the matrix does not show. All of it is collective.
namespace yoke {

/// Adds to the profile's null space what `method` cannot tell from it. Returns whether there is
/// any.
bool search_null_space(SystemProfile& profile, Krylov<double>& method);

/// Finds the null vectors of the transpose, for a matrix that is not symmetric.
void search_left_null_space(SystemProfile& profile, bool allows_direct);

/// Whether the matrix annuls it, up to rounding.
bool is_null_vector(const SystemProfile& profile, const Vector<double>& vector);

/// Throws InputError if the matrix does not annul each of the user's null vectors.
void check_given_null_space(const SystemProfile& profile);

}  // namespace yoke
