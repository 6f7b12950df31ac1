#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "exec/group/key_domain.h"
#include "expr/aggregate.h"
#include "vector/key_table.h"

namespace ogham {

/// Gives each combination of keys a group number.
///
/// Keys with bounds are digits of one mixed-radix code. If that is all of them and codes are few
/// for the rows, the code is the group number. Otherwise the code and the other keys are hashed.
class GroupTable {
 public:
  struct Options {
    std::uint64_t expected_rows = 0;
    /// Whether one combination may get several numbers, because its groups are merged again later.
    bool may_repeat = false;
    /// Whether the caller counts each group's rows, and so has no need of groups() when dense.
    bool caller_counts = false;
  };

  GroupTable(std::vector<KeyDomain> domains, Options options);

  /// Keys must not be lists. The result is valid until the next call, and while `keys` live.
  GroupIds assign(std::span<const Vector> keys, std::size_t rows);

  /// Every group number is below this.
  std::size_t capacity() const { return hashed_ ? hashed_->size() : seen_.size(); }
  bool is_dense() const { return !hashed_; }

  /// The groups that some row has been in. With no keys that is group 0, rows or not.
  std::vector<std::uint32_t> groups() const;
  std::vector<Vector> keys(Rows groups) const;

  std::size_t memory_bytes() const;

 private:
  struct Digit {
    std::size_t key = 0;
    std::uint64_t radix = 0;
    std::uint64_t weight = 0;
  };

  GroupIds assign_dense(std::span<const Vector> keys, std::size_t rows);
  GroupIds assign_hashed(std::span<const Vector> keys, std::size_t rows);
  void grow_ahead();
  std::optional<std::uint32_t> uniform_code(std::span<const Vector> keys) const;
  void add_digit(const Digit& digit, const Vector& key, std::uint32_t weight,
                 std::span<std::uint32_t> codes) const;
  Vector key_from_codes(const Digit& digit, std::span<const std::int64_t> codes) const;

  std::vector<KeyDomain> domains_;
  std::vector<Digit> digits_;
  std::vector<std::size_t> other_keys_;
  std::optional<KeyTable> hashed_;
  std::uint64_t expected_rows_;
  std::uint64_t room_ = 0;          // For how many groups grow_ahead() has asked.
  std::vector<std::uint8_t> seen_;  // By code, when dense.
  std::size_t first_unseen_ = 0;
  std::uint32_t copies_ = 1;  // Of each dense group.
  std::vector<std::uint32_t> assigned_;
};

}  // namespace ogham
