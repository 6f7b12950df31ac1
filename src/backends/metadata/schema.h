#pragma once

#include <span>
#include <string_view>

namespace ogham {

/// The statements that build the metadata store's tables, with {key} and {bytes} for the types of
/// a dialect.
std::span<const std::string_view> schema_steps();

}  // namespace ogham
