#include <cmath>
#include <cstdint>

#include <fmt/format.h>

#include "io/numpy_bytes.hpp"
#include "io/scratch.hpp"

namespace yoke::io_test {
namespace {

std::string length_of(std::size_t count) { return fmt::format("({},)", count); }
std::string ints(const std::vector<std::int32_t>& v) {
  return npy("<i4", length_of(v.size()), raw(v));
}
std::string longs(const std::vector<std::int64_t>& v) {
  return npy("<i8", length_of(v.size()), raw(v));
}
std::string reals(const Values& v) { return npy("<f8", length_of(v.size()), raw(v)); }

/// `members` and then `others`, where a name is in both.
Members with(Members members, const Members& others) {
  for (const auto& [name, bytes] : others) members[name] = bytes;
  return members;
}

Members sparse(std::string_view format, const Members& members) {
  return with({{"format", npy("|S3", "()", format)}, {"shape", longs({2, 4})}}, members);
}

// Every format holds   1 0 2 0
//                      0 3 4 5
class Npz : public Scratch {
 protected:
  [[nodiscard]] HostMatrix read(const Members& members, ZipStyle style = {}) const {
    return read_matrix(file("A.npz", npz(members, style)));
  }
  [[nodiscard]] std::string cause(const Members& members) const {
    return refusal("A.npz", npz(members));
  }

  const HostMatrix wanted{2, 4, {0, 2, 5}, {0, 2, 1, 2, 3}, {1, 2, 3, 4, 5}, {}};
  const std::string data = reals({1, 2, 3, 4, 5});
  const Members csr = sparse(
      "csr", {{"indptr", ints({0, 2, 5})}, {"indices", ints({0, 2, 1, 2, 3})}, {"data", data}});
};

TEST_F(Npz, ReadsEachKindOfArchive) {
  for (const bool deflated : {false, true}) {
    for (const bool zip64 : {false, true}) {
      EXPECT_TRUE(same_bits(read(csr, {deflated, zip64}), wanted)) << deflated << zip64;
    }
  }
}

TEST_F(Npz, SortsAndSumsCsr) {
  const Members untidy = {{"indptr", longs({0, 3, 6})},
                          {"indices", longs({2, 0, 2, 3, 2, 1})},
                          {"data", ints({7, 1, -5, 5, 4, 3})}};
  EXPECT_TRUE(same_bits(read(sparse("csr", untidy)), wanted));
}

TEST_F(Npz, ReadsComplexValuesAndAFormatInUnicode) {
  const HostMatrix a =
      read(with(csr, {{"format", npy("<U3", "()", raw<char32_t>({'c', 's', 'r'}))},
                      {"data", npy("<c8", "(5,)", raw<float>({1, 6, 2, 7, 3, 8, 4, 9, 5, 0}))}}));
  EXPECT_EQ(a.values, wanted.values);
  EXPECT_THAT(a.imaginary, ElementsAre(6, 7, 8, 9, 0));
}

TEST_F(Npz, ReadsCsc) {
  const Members csc = {{"indptr", ints({0, 1, 2, 4, 5})},
                       {"indices", ints({0, 1, 1, 0, 1})},
                       {"data", reals({1, 3, 4, 2, 5})}};
  EXPECT_TRUE(same_bits(read(sparse("csc", csc)), wanted));
}

TEST_F(Npz, ReadsCooInBothLayouts) {
  const Members apart = {
      {"row", ints({0, 0, 1, 1, 1})}, {"col", ints({0, 2, 1, 2, 3})}, {"data", data}};
  EXPECT_TRUE(same_bits(read(sparse("coo", apart)), wanted));
  const auto by_axis = npy("|i1", "(2, 5)", raw<char>({0, 0, 1, 1, 1, 0, 2, 1, 2, 3}));
  const auto by_entry = npy("|i1", "(2, 5)", raw<char>({0, 0, 0, 2, 1, 1, 1, 2, 1, 3}), true);
  for (const auto& coords : {by_axis, by_entry}) {
    EXPECT_TRUE(same_bits(read(sparse("coo", {{"coords", coords}, {"data", data}})), wanted));
  }
}

TEST_F(Npz, ReadsBsrWithTheZerosOfItsBlocks) {
  const auto c_order = npy("<f8", "(2, 2, 2)", raw<double>({2, 0, 4, 5, 1, 0, 0, 3}));
  const auto fortran_order = npy("<f8", "(2, 2, 2)", raw<double>({2, 1, 4, 0, 0, 0, 5, 3}), true);
  for (const auto& blocks : {c_order, fortran_order}) {
    const auto a = read(
        sparse("bsr", {{"indptr", ints({0, 2})}, {"indices", ints({1, 0})}, {"data", blocks}}));
    EXPECT_THAT(a.values, ElementsAre(1, 0, 2, 0, 0, 3, 4, 5));
  }
}

TEST_F(Npz, ReadsDiaWithoutItsPadding) {
  const auto diagonals = npy("<f8", "(3, 4)", raw<double>({1, 3, 9, 9, 9, 9, 2, 5, 9, 0, 4, 9}));
  EXPECT_TRUE(
      same_bits(read(sparse("dia", {{"offsets", ints({0, 2, 1})}, {"data", diagonals}})), wanted));
}

TEST_F(Npz, ReadsVectorsAsColumns) {
  const Members vector = {{"shape", longs({3})}, {"data", reals({7})}};
  const Members row = sparse("csr", {{"indptr", ints({0, 1})}, {"indices", ints({1})}});
  const Members coo = sparse("coo", {{"coords", npy("|i1", "(1, 1)", "\1")}});
  for (const Members& members :
       {with(row, vector), with(coo, vector), Members{{"b", reals({0, 7, 0})}}}) {
    EXPECT_TRUE(same_bits(read_array(file("b.npz", npz(members))), {3, 1, {0, 7, 0}, {}}));
  }
}

TEST_F(Npz, NamesTheMemberAndTheCause) {
  const auto changed = [&](const std::string& name, const std::string& bytes) {
    return cause(with(csr, {{name, bytes}}));
  };
  EXPECT_THAT(changed("indices", ints({0, 2, 1, 4, 3})),
              HasSubstr("A.npz: indices.npy: element [3] is 4, which is out of range"));
  EXPECT_THAT(changed("indices", ints({0, 2})),
              HasSubstr("indices.npy: its length is 2, but must be 5"));
  EXPECT_THAT(changed("indptr", ints({0, 5})),
              HasSubstr("indptr.npy: its length is 2, but must be 3"));
  EXPECT_THAT(changed("indptr", ints({0, 5, 2})), HasSubstr("indptr.npy: it must ascend"));
  EXPECT_THAT(changed("data", reals({1, 2, INFINITY, 4, 5})),
              HasSubstr("data.npy: element [2] is infinite"));
  EXPECT_THAT(changed("data", npy("<f8", "(900000000000,)", "")),
              HasSubstr("more than the file can hold"));
  EXPECT_THAT(changed("shape", longs({2, 4, 1})), HasSubstr("3 dimensions"));
  EXPECT_THAT(changed("format", npy("|S3", "()", "lil")), HasSubstr("format 'lil'"));
  EXPECT_THAT(changed("format", npy("|S3", "()", "coo")), HasSubstr("row.npy: missing"));
  EXPECT_THAT(refusal("A.npz", npz(csr), {.square = true}), HasSubstr("not square"));
}

TEST_F(Npz, RefusesArraysThatDoNotFitTheShape) {
  const auto coords = npy("|i1", "(2, 1)", "\2\1");
  EXPECT_THAT(cause(sparse("coo", {{"coords", coords}, {"data", reals({1})}})),
              HasSubstr("out of range"));
  EXPECT_THAT(cause(sparse("bsr", {{"data", npy("|i1", "(1, 1, 3)", "\1\1\1")}})),
              HasSubstr("do not tile"));
  EXPECT_THAT(cause({{"a", data}, {"b", data}}), HasSubstr("it holds [a.npy, b.npy]"));
}

TEST_F(Npz, RefusesADamagedArchive) {
  std::string bytes = npz(csr);
  EXPECT_THAT(refusal("A.npz", bytes.substr(0, bytes.size() / 2)), HasSubstr("truncated"));
  bytes[bytes.find(data) + data.size() - 3] ^= 1;
  EXPECT_THAT(refusal("A.npz", bytes), AllOf(HasSubstr("data.npy"), HasSubstr("damaged")));
}

TEST_F(Npz, WritesTheMembersThatSciPyLoads) {
  write_matrix(path("A.npz"), wanted);
  const std::string bytes = bytes_in(path("A.npz"));
  for (const auto& [name, member] : with(csr, {{"indptr", longs({0, 2, 5})}})) {
    EXPECT_THAT(bytes, AllOf(HasSubstr(name + ".npy"), HasSubstr(member))) << name;
  }
}

}  // namespace
}  // namespace yoke::io_test
