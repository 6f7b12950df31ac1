#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/config.h"

namespace ogham {

/// A key of the configuration, and the field that it sets.
struct ConfigKey {
  struct Size {
    std::uint64_t* bytes = nullptr;
  };
  struct Duration {
    Millis* millis = nullptr;
  };
  struct Choice {
    std::string* chosen = nullptr;
    std::vector<std::string_view> options;
  };

  std::string_view name;
  std::variant<std::string*, std::vector<std::string>*, bool*, std::uint16_t*, std::uint32_t*,
               std::int32_t*, TlsMode*, Size, Duration, Choice>
      field;
  /// The types of its section that have it. Empty for all.
  std::vector<std::string_view> types;

  bool is_list() const { return std::holds_alternative<std::vector<std::string>*>(field); }

  /// Throws kInvalidInput for a value of the wrong form.
  void set(const Setting& setting) const;
};

/// Every key, pointing into `config`.
std::vector<ConfigKey> keys_of(Config& config);

}  // namespace ogham
