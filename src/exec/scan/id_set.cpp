#include "exec/scan/id_set.h"

#include <algorithm>

namespace ogham {

void IdSet::add(std::uint32_t first, std::uint32_t end) {
  if (first >= end) return;
  if (!ranges_.empty() && first <= ranges_.back().end) {
    ranges_.back().end = std::max(ranges_.back().end, end);
  } else {
    ranges_.push_back({.first = first, .end = end});
  }
}

std::uint64_t IdSet::size() const {
  std::uint64_t ids = 0;
  for (const Range range : ranges_) ids += range.end - range.first;
  return ids;
}

IdSet IdSet::complement() const {
  IdSet others(id_count_);
  std::uint32_t next = 0;
  for (const Range range : ranges_) {
    others.add(next, range.first);
    next = range.end;
  }
  others.add(next, id_count_);
  return others;
}

IdSet IdSet::intersect(const IdSet& other) const {
  IdSet common(id_count_);
  auto mine = ranges_.begin();
  auto theirs = other.ranges_.begin();
  while (mine != ranges_.end() && theirs != other.ranges_.end()) {
    common.add(std::max(mine->first, theirs->first), std::min(mine->end, theirs->end));
    ++(mine->end < theirs->end ? mine : theirs);
  }
  return common;
}

IdSet IdSet::unite(const IdSet& other) const {
  return complement().intersect(other.complement()).complement();
}

std::vector<std::uint8_t> IdSet::flags() const {
  std::vector<std::uint8_t> flags(id_count_);
  for (const Range range : ranges_)
    std::fill(flags.begin() + range.first, flags.begin() + range.end, 1);
  return flags;
}

}  // namespace ogham
