#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "net/addresses.h"

namespace ogham {

/// Keeps the requests that a spec causes to the public internet, and to the hosts that are listed.
/// Immutable.
class AddressGuard {
 public:
  /// Each is a name, *.domain or an address, perhaps with a port; or a network like 10.0.0.0/8.
  /// Throws kInvalidInput for anything else.
  explicit AddressGuard(std::span<const std::string> allowed);

  /// `host` is as the URL has it, and `address` is what is about to be dialled for it.
  bool allows(std::string_view host, const SocketAddress& address) const;
  /// Throws kForbidden otherwise.
  void check(std::string_view host, const SocketAddress& address) const;

 private:
  /// IPv4 is mapped into IPv6.
  using Bytes = std::array<std::uint8_t, 16>;

  struct Entry {
    std::string name;  // Empty for a network.
    Bytes network{};
    std::size_t bits = 0;
    std::uint16_t port = 0;  // 0 for any.

    static Entry parse(const std::string& text);
    bool covers(std::string_view host, const Bytes& address) const;
  };

  static bool is_public(Bytes address);

  std::vector<Entry> allowed_;
};

}  // namespace ogham
