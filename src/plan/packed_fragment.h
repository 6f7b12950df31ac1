#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "plan/fragment.h"

namespace ogham {

/// A fragment in the form that is sent or hashed. The probes of a join, one for each use of a
/// column, share their table, which a plain copy to bytes would repeat for each.
struct PackedFragment {
  Fragment fragment;  // Its probes have no tables.
  std::vector<std::shared_ptr<const Batch>> tables;
  std::vector<std::uint32_t> table_of_probe;
};

PackedFragment pack(Fragment fragment);
/// Throws kCorrupt if a probe has no table.
Fragment unpack(PackedFragment packed);

}  // namespace ogham
