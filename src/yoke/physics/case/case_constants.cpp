#include "yoke/physics/case/case_constants.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "yoke/expr/tokens.hpp"
#include "yoke/io/errors.hpp"
#include "yoke/physics/case/case_values.hpp"

namespace yoke {

ConstantReader::ConstantReader(std::span<const Entry> constants, Constants& defined, Parse parse)
    : constants_(constants), defined_(defined), parse_(std::move(parse)) {
  for (const Entry& constant : constants) by_name_.emplace(constant.name, &constant);
}

void ConstantReader::define_all() {
  for (const Entry& constant : constants_) define(constant);
}

void ConstantReader::define_for(const Entry& entry) {
  for (const Entry* constant : used_by(entry)) define(*constant);
}

std::vector<const Entry*> ConstantReader::used_by(const Entry& entry) const {
  if (entry.kind != Entry::Kind::text) return {};
  // Square brackets pass here; the parser refuses them where there is no grid.
  const auto tokens =
      io::at_place(where_and_text_of(entry), [&] { return tokens_of(entry.text, true); });
  std::vector<const Entry*> used;
  for (const Token& token : tokens) {
    const auto found = by_name_.find(token.text);
    if (token.kind == TokenKind::name && found != by_name_.end()) used.push_back(found->second);
  }
  return used;
}

// With no recursion, since a chain of constants may have any length.
void ConstantReader::define(const Entry& wanted) {
  const auto is_missing = [&](const Entry* constant) { return !defined_.contains(constant->name); };
  if (!is_missing(&wanted)) return;
  std::vector<std::string_view> trail{wanted.name};  // Each waits for the next.
  std::set<std::string_view> begun{wanted.name};
  while (!trail.empty()) {
    const Entry& last = *by_name_.at(trail.back());
    const std::vector<const Entry*> used = used_by(last);
    const auto missing = std::ranges::find_if(used, is_missing);
    if (missing == used.end()) {
      defined_.emplace(last.name, parse_(last));
      trail.pop_back();
      continue;
    }
    const Entry& next = **missing;
    if (!begun.insert(next.name).second) {
      const auto first = std::ranges::find(trail, next.name);
      next.refuse(fmt::format("{} is defined by itself: {} uses {}", next.key,
                              fmt::join(first, trail.end(), " uses "), next.name));
    }
    trail.emplace_back(next.name);
  }
}

}  // namespace yoke
