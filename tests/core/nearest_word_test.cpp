#include "yoke/core/nearest_word.hpp"

#include <gtest/gtest.h>

namespace yoke {
namespace {

TEST(DidYouMean, SuggestsForASlipOrAnAbbreviation) {
  EXPECT_EQ(did_you_mean("rtoll", "solver.rtol"), "; did you mean 'solver.rtol'?");
  EXPECT_EQ(did_you_mean("--maxiter", "--max-iterations"), "; did you mean '--max-iterations'?");
  EXPECT_EQ(did_you_mean("pre", "preconditioner"), "; did you mean 'preconditioner'?");
  EXPECT_EQ(did_you_mean("GC", "cg"), "; did you mean 'cg'?");
}

TEST(DidYouMean, IsSilentWhenNothingIsNear) {
  EXPECT_EQ(did_you_mean("emissivity", "material.all.conductivity"), ".");
  EXPECT_EQ(did_you_mean("gravity", "capacity"), ".");
  EXPECT_EQ(did_you_mean("--foo", "--rtol"), ".");
  EXPECT_EQ(did_you_mean("v", "x"), ".");
  EXPECT_EQ(did_you_mean("", "x"), ".");
}

}  // namespace
}  // namespace yoke
