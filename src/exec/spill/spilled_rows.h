#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "exec/spill/spill_space.h"
#include "exec/stream.h"

namespace ogham {

/// A sequence of batches in a file, which others may share. For one thread at a time.
class SpilledRows {
 public:
  explicit SpilledRows(std::shared_ptr<SpillFile> file) : file_(std::move(file)) {}

  std::size_t rows() const { return rows_; }
  void add(const Batch& batch);

  /// The batches so far, as they were added. The stream keeps the file.
  Stream read(const Cancellation& cancellation) const;

 private:
  std::shared_ptr<SpillFile> file_;
  std::vector<SpillFile::Extent> extents_;
  std::size_t rows_ = 0;
};

/// Rows on disk, divided by a hash of their keys. For one thread at a time.
class SpillBuckets {
 public:
  static constexpr std::size_t kCount = 16;
  /// Rows that so many divisions leave together have few different keys.
  static constexpr std::size_t kDepthMax = 6;

  /// A bucket is divided again at the next `depth`, which hashes differently.
  SpillBuckets(std::shared_ptr<SpillFile> file, std::size_t depth)
      : buckets_(kCount, SpilledRows(std::move(file))), depth_(depth) {}

  /// `keys` are those of the same rows, and not multi-value.
  void add(const Batch& rows, std::span<const Vector> keys);

  const SpilledRows& operator[](std::size_t bucket) const { return buckets_[bucket]; }

 private:
  std::vector<SpilledRows> buckets_;
  std::size_t depth_;
};

}  // namespace ogham
