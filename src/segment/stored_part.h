#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "segment/layout.h"

namespace ogham {

/// The bytes of a whole segment, in a mapping or in memory.
struct SegmentBytes {
  std::string name;  // For messages.
  std::string_view bytes;
  std::shared_ptr<const void> owner;

  /// Runs `read`, and adds the segment's name, and the column's if given, to any Error.
  void naming_errors(std::string_view column, const std::function<void()>& read) const;
};

/// Where one part of a column lies. It keeps the segment's bytes alive.
class PartSource {
 public:
  /// Throws kCorrupt if the column has no such part.
  PartSource(std::shared_ptr<const SegmentBytes> segment, const ColumnLayout& column,
             PartKind kind);

  /// Verifies the checksum, then gives the part's bytes to `open`.
  void open(const std::function<void(std::string_view)>& open) const;

 private:
  std::shared_ptr<const SegmentBytes> segment_;
  std::string column_;
  PartLayout part_;
};

/// A part that is verified and opened as a T when first touched. Thread-safe; later touches take
/// no lock. A part that fails is tried again each time.
template <typename T>
class StoredPart {
 public:
  StoredPart(PartSource source, std::function<T(std::string_view)> open)
      : source_(std::move(source)), open_(std::move(open)) {}

  const T& operator*() const {
    if (!ready_.load(std::memory_order_acquire)) [[unlikely]] {
      open_once();
    }
    return value_;
  }
  const T* operator->() const { return &**this; }

 private:
  void open_once() const {
    const std::scoped_lock lock(mutex_);
    if (ready_.load(std::memory_order_relaxed)) return;
    source_.open([this](std::string_view bytes) { value_ = open_(bytes); });
    ready_.store(true, std::memory_order_release);
  }

  PartSource source_;
  std::function<T(std::string_view)> open_;
  mutable std::mutex mutex_;
  mutable std::atomic<bool> ready_ = false;
  mutable T value_;
};

}  // namespace ogham
