#include "exec/spill/spilled_rows.h"

#include <array>
#include <cstdint>

#include "base/hash.h"
#include "vector/key_table.h"

namespace ogham {
namespace {

Batches read_extents(std::shared_ptr<const SpillFile> file, std::vector<SpillFile::Extent> extents,
                     const Cancellation* cancellation) {
  for (const SpillFile::Extent extent : extents) {
    cancellation->check();
    co_yield file->read(extent);
  }
}

}  // namespace

void SpilledRows::add(const Batch& batch) {
  if (batch.rows == 0) return;
  extents_.push_back(file_->write(batch));
  rows_ += batch.rows;
}

Stream SpilledRows::read(const Cancellation& cancellation) const {
  return stream_of(read_extents(file_, extents_, &cancellation));
}

void SpillBuckets::add(const Batch& rows, std::span<const Vector> keys) {
  std::vector<Vector> values;
  values.reserve(keys.size());
  for (const Vector& key : keys) values.push_back(key.flatten());
  std::array<std::vector<std::uint32_t>, kCount> shares;
  for (std::uint32_t row = 0; const std::uint64_t hash : hash_rows(values, rows.rows))
    shares.at(hash_word(hash ^ hash_word(depth_)) % kCount).push_back(row++);
  for (std::size_t bucket = 0; bucket < kCount; ++bucket) {
    if (!shares.at(bucket).empty()) buckets_[bucket].add(rows.take(Rows::list(shares.at(bucket))));
  }
}

}  // namespace ogham
