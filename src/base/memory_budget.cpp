#include "base/memory_budget.h"

#include <utility>

#include "base/error.h"
#include "base/number_text.h"

namespace ogham {

MemoryBudget::MemoryBudget(std::size_t limit_bytes, std::string setting, MemoryBudget* parent)
    : limit_bytes_(limit_bytes), setting_(std::move(setting)), parent_(parent) {}

const MemoryBudget* MemoryBudget::acquire(std::size_t bytes) {
  std::size_t used = used_bytes();
  do {
    if (bytes > limit_bytes_ - used) return this;
  } while (!used_bytes_.compare_exchange_weak(used, used + bytes, std::memory_order_relaxed));

  const MemoryBudget* full = parent_ == nullptr ? nullptr : parent_->acquire(bytes);
  if (full != nullptr) used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  return full;
}

void MemoryBudget::release(std::size_t bytes) {
  used_bytes_.fetch_sub(bytes, std::memory_order_relaxed);
  if (parent_ != nullptr) parent_->release(bytes);
}

Reservation::Reservation(Reservation&& other) noexcept
    : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}

Reservation& Reservation::operator=(Reservation&& other) noexcept {
  std::swap(budget_, other.budget_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

Reservation::~Reservation() {
  change_to(0);
}

void Reservation::resize(std::size_t bytes) {
  const MemoryBudget* full = change_to(bytes);
  if (full == nullptr) return;
  fail(ErrorKind::kResourceLimit,
       "This needs more memory than is left of the {} allowed. Make it smaller, or raise {}.",
       format_bytes(full->limit_bytes_), full->setting_);
}

bool Reservation::try_resize(std::size_t bytes) {
  return change_to(bytes) == nullptr;
}

const MemoryBudget* Reservation::change_to(std::size_t bytes) {
  if (bytes > bytes_) {
    if (const MemoryBudget* full = budget_->acquire(bytes - bytes_)) return full;
  } else if (bytes < bytes_) {
    budget_->release(bytes_ - bytes);
  }
  bytes_ = bytes;
  return nullptr;
}

}  // namespace ogham
