#pragma once

#include <deque>

#include "yoke/io/contents.hpp"
#include "yoke/io/text/text_file.hpp"
#include "yoke/io/triplets.hpp"

// AmgX's extension of Matrix Market. A second banner, "%%AMGX 2 2 diagonal rhs solution", names the
// size of the blocks and what follows the entries.
namespace yoke::io {

struct AmgxBanner {
  int block_size = 1;
  bool has_diagonal = false;  // Its blocks are not among the entries.
  bool has_rhs = false;
  bool has_solution = false;
  bool counts_from_zero = false;
};

/// The banner that a comment is, if it is one.
std::optional<AmgxBanner> amgx_banner_in(std::string_view comment);

/// Reads what follows the entries: the diagonal into `entries`, and the rest into `read`.
void read_amgx_sections(TextFile& file, const AmgxBanner& banner, Shape shape, bool is_complex,
                        std::deque<Triplets>& entries, FileContents& read);

}  // namespace yoke::io
