#include "yoke/io/text/records.hpp"

#include "yoke/io/errors.hpp"

namespace yoke::io {
namespace {

std::int64_t lines_before(const ChunkTally& tally, std::int64_t record) {
  const auto& skipped = tally.skipped_after;
  return record + (std::ranges::upper_bound(skipped, record) - skipped.begin());
}

}  // namespace

std::int64_t keep_records(std::string& chunk, std::int64_t wanted, TextFile& file) {
  std::string_view rest = chunk;
  std::int64_t records = 0;
  while (records < wanted && !rest.empty()) records += Fields(take_line(rest)).empty() ? 0 : 1;
  if (!rest.empty()) file.put_back(rest);
  chunk.resize(chunk.size() - rest.size());
  return records;
}

std::int64_t check_tallies(const std::deque<ChunkTally>& tallies, std::int64_t first_line,
                           std::optional<std::int64_t> promised) {
  std::int64_t line = first_line;
  std::int64_t records = 0;
  for (const ChunkTally& tally : tallies) {
    if (promised && records + tally.records > *promised) {
      refuse("line {}: more entries than the {} that the header promises",
             line + lines_before(tally, *promised - records), *promised);
    }
    line += lines_before(tally, tally.records);
    records += tally.records;
    if (tally.error) at_line(line, [&] { std::rethrow_exception(tally.error); });
  }
  if (promised && records < *promised) {
    refuse("line {}: the file ends after {} of its {} entries; it is truncated", line - 1, records,
           *promised);
  }
  return line - first_line;
}

}  // namespace yoke::io
