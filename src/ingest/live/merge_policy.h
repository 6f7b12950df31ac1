#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ogham {

/// So many pieces of about one size are merged. A row is thus merged about three times on its way
/// to a million, and a query meets a dozen pieces of a busy slot.
constexpr std::size_t kPiecesPerMerge = 8;

/// Which of a slot's pieces to merge next, by their places in `rows`; none if it is not worth it.
/// Once the slot `is_quiet` it is left with fewer, though never so that a few late rows have a
/// large piece written again.
std::vector<std::size_t> choose_merge(std::span<const std::size_t> rows, bool is_quiet);

}  // namespace ogham
