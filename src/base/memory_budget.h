#pragma once

#include <atomic>
#include <cstddef>
#include <string>

namespace ogham {

/// A count of the bytes that operators hold, with a limit. A query's or task's budget draws on the
/// server's. Thread-safe, and outlives its reservations.
class MemoryBudget {
 public:
  /// `setting` is what a user changes to raise the limit; errors name it.
  MemoryBudget(std::size_t limit_bytes, std::string setting, MemoryBudget* parent = nullptr);

  std::size_t limit_bytes() const { return limit_bytes_; }
  std::size_t used_bytes() const { return used_bytes_.load(std::memory_order_relaxed); }

 private:
  friend class Reservation;

  /// Null on success, and otherwise the budget, this one or above, that has no room.
  const MemoryBudget* acquire(std::size_t bytes);
  void release(std::size_t bytes);

  std::size_t limit_bytes_;
  std::string setting_;
  MemoryBudget* parent_;
  std::atomic<std::size_t> used_bytes_ = 0;
};

/// One holder's share of a budget, returned on destruction. For one thread at a time.
class Reservation {
 public:
  explicit Reservation(MemoryBudget& budget) : budget_(&budget) {}
  Reservation(Reservation&& other) noexcept;
  Reservation& operator=(Reservation&& other) noexcept;
  ~Reservation();

  std::size_t bytes() const { return bytes_; }

  /// Throws kResourceLimit, naming the setting, if the budget has no room.
  void resize(std::size_t bytes);
  /// For holders that can spill or evict instead. Changes nothing when it returns false.
  [[nodiscard]] bool try_resize(std::size_t bytes);

 private:
  const MemoryBudget* change_to(std::size_t bytes);

  MemoryBudget* budget_;
  std::size_t bytes_ = 0;
};

}  // namespace ogham
