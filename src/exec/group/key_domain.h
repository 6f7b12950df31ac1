#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "segment/packed_ints.h"
#include "vector/dictionary.h"

namespace ogham {

/// What is known in advance of a grouping key. The more is known, the cheaper grouping is.
struct KeyDomain {
  Type type;
  /// If set, the key always comes as ids of this dictionary, and is grouped by id.
  std::shared_ptr<const Dictionary> dictionary;
  /// The range of those ids, or else of the key's integer values.
  std::optional<Bounds> bounds;
  /// Whether ids never descend within a batch.
  bool ascends = false;

  static KeyDomain of(std::shared_ptr<const Dictionary> dictionary) {
    const Bounds ids = {.min = 0, .max = static_cast<std::int64_t>(dictionary->size()) - 1};
    const Type type = dictionary->type();
    return {.type = type, .dictionary = std::move(dictionary), .bounds = ids};
  }

  /// How many different keys there can be, NULL included, if that is known and fits 32 bits.
  std::optional<std::uint64_t> size() const {
    if (!bounds) return std::nullopt;
    const std::uint64_t span =
        static_cast<std::uint64_t>(bounds->max) - static_cast<std::uint64_t>(bounds->min);
    if (span >= 0xFFFFFFFE) return std::nullopt;
    return span + (dictionary ? 1 : 2);
  }
};

}  // namespace ogham
