#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "yoke/io/memory_check.hpp"
#include "yoke/io/parallel_for.hpp"
#include "yoke/io/text/fields.hpp"
#include "yoke/io/text/text_file.hpp"

// A record is a line that is neither blank nor a comment.
namespace yoke::io {

/// What a chunk of text held. Chunks are parsed in any order, so lines get their numbers later.
struct ChunkTally {
  std::int64_t records = 0;
  std::vector<std::int64_t> skipped_after;  // For each other line, the records before it.
  std::exception_ptr error;                 // Of the line after those counted.
};

/// Throws the file's first error with its line, or that the records are not `promised` in number.
/// Returns the number of lines.
std::int64_t check_tallies(const std::deque<ChunkTally>& tallies, std::int64_t first_line,
                           std::optional<std::int64_t> promised);

/// What becomes of records beyond those promised.
enum class Surplus { refused, left };

/// Cuts `chunk` after `wanted` records, leaves the rest in `file`, and returns how many it holds.
std::int64_t keep_records(std::string& chunk, std::int64_t wanted, TextFile& file);

template <class Batch, class Parse>
void parse_chunk(std::string_view text, const Parse& parse, Batch& result, ChunkTally& tally) {
  // Neighbouring results share a cache line, so each thread works on its own stack.
  Batch batch;
  std::int64_t records = 0;
  batch.reserve(std::ranges::count(text, '\n') + 1);
  try {
    while (!text.empty()) {
      Fields fields(take_line(text));
      if (fields.empty()) {
        tally.skipped_after.push_back(records);
      } else {
        parse(fields, batch);
        ++records;
      }
    }
  } catch (...) {
    tally.error = std::current_exception();
  }
  tally.records = records;
  result = std::move(batch);
}

/// Calls `parse(fields, batch)` for each record left in `file`, and returns the batches in order.
/// Threads take turns to read a chunk, so reading and inflating overlap with parsing, and memory
/// grows with what the file holds and never with what it promises.
template <class Batch, class Parse>
std::deque<Batch> read_records(TextFile& file, std::optional<std::int64_t> promised,
                               const Parse& parse, Surplus surplus = Surplus::refused) {
  std::deque<Batch> batches;
  std::deque<ChunkTally> tallies;
  std::mutex turn;
  bool finished = false;
  std::int64_t records = 0;
  std::int64_t wanted = promised.value_or(0);
  double bytes_held = 0;

  parallel_for(tasks_for(file.most_bytes(), TextFile::chunk_bytes), [&](std::int64_t /*task*/) {
    std::string chunk;
    std::unique_lock lock(turn);
    while (!finished) {
      ChunkTally& tally = tallies.emplace_back();
      try {
        check_memory(bytes_held, "the file up to here");
        file.read_chunk(chunk);
        if (surplus == Surplus::left) wanted -= keep_records(chunk, wanted, file);
      } catch (...) {
        tally.error = std::current_exception();
      }
      finished = tally.error || chunk.empty();
      if (finished) break;

      Batch& batch = batches.emplace_back();
      lock.unlock();
      parse_chunk(chunk, parse, batch, tally);
      lock.lock();
      records += tally.records;
      bytes_held += Batch::bytes_each * batch.size() + sizeof(records) * tally.skipped_after.size();
      if (tally.error || records > promised.value_or(records)) finished = true;
    }
  });
  file.count_lines(check_tallies(tallies, file.line_number(), promised));
  return batches;
}

}  // namespace yoke::io
