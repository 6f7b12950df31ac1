#include "roles/broker/cache_key.h"

#include <algorithm>
#include <utility>

#include <boost/hash2/sha2.hpp>

#include "plan/literal_range.h"
#include "plan/packed_fragment.h"
#include "protocol/message.h"
#include "segment/layout.h"

namespace ogham {
namespace {

/// Whether `condition` is a bound on time that every instant of the fragment's intervals meets.
bool is_implied_by_intervals(const Expr& condition, const Fragment& fragment) {
  const std::optional<LongRange> range = range_passing(condition);
  return range && fragment.columns[condition.args[0].column].name == kTimeColumn &&
         std::ranges::all_of(fragment.intervals, [&](Interval interval) {
           return range->low <= interval.start && interval.end - 1 <= range->high;
         });
}

// Anyone who can send a query chooses these bytes, so the hash must resist collisions by design.
std::string digest_of(std::string_view bytes) {
  boost::hash2::sha2_512_256 hash;
  hash.update(bytes.data(), bytes.size());
  const auto digest = hash.result();
  return {digest.begin(), digest.end()};
}

}  // namespace

CacheKeys::CacheKeys(Fragment fragment) {
  std::vector<Expr> conditions = split_conjunction(std::move(fragment.filter));
  std::erase_if(conditions, [&](const Expr& condition) {
    return is_implied_by_intervals(condition, fragment);
  });
  fragment.filter = make_conjunction(std::move(conditions));
  intervals_ = std::exchange(fragment.intervals, {});
  fragment.finishes_aggregates = false;
  fragment.keeps_slices_apart = false;

  WireWriter writer;
  writer.write(std::string_view(OGHAM_VERSION));
  writer.write(kProtocolVersion);
  writer.write(kSegmentFormatVersion);
  writer.write(pack(std::move(fragment)));
  digest_ = digest_of(writer.take());
}

std::string CacheKeys::of(const Slice& slice) const {
  WireWriter writer;
  writer.write(digest_);
  // Its key is unique to the attempt that wrote it, and so to the cluster.
  writer.write(*slice.segment->file);
  auto next = std::ranges::upper_bound(intervals_, slice.interval.start, {}, &Interval::end);
  for (; next != intervals_.end() && next->start < slice.interval.end; ++next) {
    writer.write(next->intersect(slice.interval));
  }
  return writer.take();
}

}  // namespace ogham
