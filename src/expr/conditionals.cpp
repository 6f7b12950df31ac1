#include "expr/conditionals.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "vector/kernels.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// The rows that no argument has settled yet.
class OpenRows {
 public:
  explicit OpenRows(std::size_t rows) : total_(rows), numbers_(rows) {
    std::ranges::iota(numbers_, 0U);
  }

  bool empty() const { return numbers_.empty(); }
  Rows rows() const {
    return numbers_.size() == total_ ? Rows::range(0, total_) : Rows::list(numbers_);
  }

  /// Removes and returns the open rows whose flag is `wanted`.
  std::vector<std::uint32_t> settle(std::span<const std::uint8_t> flags, std::uint8_t wanted) {
    std::vector<std::uint32_t> settled = pick(list_flags(flags, wanted));
    if (!settled.empty()) numbers_ = pick(list_flags(flags, wanted ^ 1));
    return settled;
  }

  std::vector<std::uint32_t> settle_all() { return std::exchange(numbers_, {}); }

 private:
  std::vector<std::uint32_t> pick(std::vector<std::uint32_t> places) const {
    for (std::uint32_t& place : places) place = numbers_[place];
    return places;
  }

  std::size_t total_;
  std::vector<std::uint32_t> numbers_;
};

/// The values of some rows of a result.
struct Piece {
  std::vector<std::uint32_t> rows;
  Vector values;
};

Vector assemble_multi_value(Type type, std::size_t rows, std::span<const Piece> pieces) {
  VectorBuilder all(type);
  std::vector<std::uint32_t> places(rows);
  std::uint32_t next = 0;
  for (const Piece& piece : pieces) {
    all.append_rows(piece.values);
    for (const std::uint32_t row : piece.rows) places[row] = next++;
  }
  return all.finish().take(Rows::list(places));
}

Vector assemble(Type type, std::size_t rows, std::span<const Piece> pieces) {
  if (pieces.size() == 1) return pieces[0].values;
  if (std::ranges::any_of(pieces,
                          [](const Piece& piece) { return piece.values.is_multi_value(); })) {
    return assemble_multi_value(type, rows, pieces);
  }
  Vector result = Vector::flat(type, rows);
  for (const Piece& piece : pieces) {
    const Vector flat = piece.values.flatten();
    with_storage(type, [&]<typename T> {
      const std::span<const T> values = flat.values<T>();
      const std::span<T> out = result.mutable_values<T>();
      for (std::size_t i = 0; i < values.size(); ++i) out[piece.rows[i]] = values[i];
    });
    for (const std::uint32_t i : list_flags(flat.nulls(), 1)) {
      result.mutable_nulls()[piece.rows[i]] = 1;
    }
    result.retain_strings_of(flat);
  }
  return result;
}

/// Empty if there are none.
std::vector<std::uint8_t> flag_rows_without_values(const Vector& flat) {
  if (!flat.is_multi_value()) return {std::from_range, flat.nulls()};
  const std::span<const std::uint8_t> nulls = flat.elements().nulls();
  const std::span<const std::uint32_t> offsets = flat.offsets();
  std::vector<std::uint8_t> flags(nulls.empty() ? 0 : flat.size());
  for (std::size_t row = 0; row < flags.size(); ++row) {
    flags[row] = offsets[row + 1] - offsets[row] == 1 ? nulls[offsets[row]] : 0;
  }
  return flags;
}

}  // namespace

std::vector<std::uint8_t> flag_truth(const Vector& condition, bool truth) {
  const Vector flat = condition.flatten();
  const std::span<const std::int64_t> values = flat.values<std::int64_t>();
  const std::span<const std::uint8_t> nulls = flat.nulls();
  const std::uint8_t flip = truth ? 0 : 1;
  std::vector<std::uint8_t> flags(values.size());
  const std::span<std::uint8_t> out = flags;
  for (std::size_t row = 0; row < out.size(); ++row) out[row] = (values[row] & 1) ^ flip;
  for (std::size_t row = 0; row < nulls.size(); ++row) out[row] &= nulls[row] ^ 1;
  return flags;
}

Vector evaluate_junction(std::int64_t decisive, std::size_t args, std::size_t rows,
                         const LazyArgument& argument) {
  Vector result = Vector::flat(kBooleanType, rows);
  const std::span<std::int64_t> values = result.mutable_values<std::int64_t>();
  std::ranges::fill(values, 1 - decisive);
  OpenRows open(rows);
  for (std::size_t arg = 0; arg < args && !open.empty(); ++arg) {
    const Vector condition = argument(arg, open.rows()).flatten();
    for (const std::uint32_t i : list_flags(condition.nulls(), 1)) {
      result.mutable_nulls()[open.rows()[i]] = 1;
    }
    for (const std::uint32_t row : open.settle(flag_truth(condition, decisive != 0), 1)) {
      values[row] = decisive;
      if (!result.nulls().empty()) result.mutable_nulls()[row] = 0;
    }
  }
  return result;
}

Vector evaluate_case(Type type, std::size_t args, std::size_t rows, const LazyArgument& argument) {
  std::vector<Piece> pieces;
  OpenRows open(rows);
  for (std::size_t arg = 0; !open.empty(); arg += 2) {
    const bool is_else = arg + 1 == args;
    Piece piece = {.rows = is_else ? open.settle_all()
                                   : open.settle(flag_truth(argument(arg, open.rows()), true), 1)};
    if (piece.rows.empty()) continue;
    piece.values = argument(is_else ? arg : arg + 1, Rows::list(piece.rows));
    pieces.push_back(std::move(piece));
  }
  return assemble(type, rows, pieces);
}

Vector evaluate_coalesce(Type type, std::size_t args, std::size_t rows,
                         const LazyArgument& argument) {
  std::vector<Piece> pieces;
  OpenRows open(rows);
  for (std::size_t arg = 0; !open.empty(); ++arg) {
    const Vector values = argument(arg, open.rows()).flatten();
    const std::vector<std::uint8_t> lacking = flag_rows_without_values(values);
    if (arg + 1 == args || lacking.empty()) {
      pieces.push_back({.rows = open.settle_all(), .values = values});
    } else {
      pieces.push_back({.rows = open.settle(lacking, 0),
                        .values = values.take(Rows::list(list_flags(lacking, 0)))});
    }
  }
  return assemble(type, rows, pieces);
}

}  // namespace ogham
