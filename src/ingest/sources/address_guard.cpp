#include "ingest/sources/address_guard.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include <arpa/inet.h>

#include "backends/host_and_port.h"
#include "base/error.h"
#include "base/number_text.h"
#include "base/text_cursor.h"

namespace ogham {
namespace {

constexpr std::size_t kV6Bits = 128;
constexpr std::size_t kV4Bits = 32;
constexpr std::size_t kV4Offset = 12;
constexpr std::array<std::uint8_t, 16> kMappedV4 = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};

// What IANA's registries of special addresses do not call globally reachable, with multicast and
// the IPv6 tunnels that lead to any IPv4 address.
constexpr std::array kNotPublic = {
    "0.0.0.0/8",      "10.0.0.0/8",    "100.64.0.0/10",   "127.0.0.0/8",
    "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",    "192.0.2.0/24",
    "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24",
    "224.0.0.0/3",    "2001::/23",     "2001:db8::/32",   "2002::/16"};

std::uint16_t port_of(const SocketAddress& address) {
  return ntohs(address.general.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
}

}  // namespace

AddressGuard::Entry AddressGuard::Entry::parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  const bool is_network = slash != std::string::npos;
  const bool is_bare_v6 = !text.starts_with('[') && std::ranges::count(text, ':') > 1;
  constexpr std::uint16_t kAnyPort = 0;
  const auto [host, port] = is_network || is_bare_v6 ? HostAndPort{.host = text.substr(0, slash)}
                                                     : parse_host_and_port(text, kAnyPort);
  Entry entry = {.network = kMappedV4, .bits = kV6Bits, .port = port};
  const bool is_v4 = ::inet_pton(AF_INET, host.c_str(), &entry.network[kV4Offset]) == 1;
  if (!is_v4 && ::inet_pton(AF_INET6, host.c_str(), entry.network.data()) != 1) entry.name = host;
  if (!is_network && !host.empty()) return entry;

  const std::size_t width = is_v4 ? kV4Bits : kV6Bits;
  const std::int64_t bits = parse_long(text.substr(slash + 1)).value_or(-1);
  if (!entry.name.empty() || host.empty() || bits < 0 || std::cmp_greater(bits, width)) {
    fail(ErrorKind::kInvalidInput,
         "\"{}\" is not a host like files.internal:8080 or a network like 10.0.0.0/8.", text);
  }
  entry.bits = kV6Bits - width + bits;
  return entry;
}

bool AddressGuard::Entry::covers(std::string_view host, const Bytes& address) const {
  if (name.starts_with("*.")) return ascii_lower(host).ends_with(ascii_lower(name.substr(1)));
  if (!name.empty()) return equal_ignoring_case(name, host);
  for (std::size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ network[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool AddressGuard::is_public(Bytes address) {
  const auto holds_it = [&address](const char* network) {
    return Entry::parse(network).covers("", address);
  };
  if (holds_it("64:ff9b::/96"))
    std::copy_n(kMappedV4.begin(), kV4Offset, address.begin());  // NAT64
  return (holds_it("0.0.0.0/0") || holds_it("2000::/3")) &&
         std::ranges::none_of(kNotPublic, holds_it);
}

AddressGuard::AddressGuard(std::span<const std::string> allowed) {
  for (const std::string& text : allowed) allowed_.push_back(Entry::parse(text));
}

bool AddressGuard::allows(std::string_view host, const SocketAddress& address) const {
  Bytes bytes = kMappedV4;
  if (address.general.sa_family == AF_INET) {
    std::memcpy(&bytes[kV4Offset], &address.v4.sin_addr, sizeof address.v4.sin_addr);
  } else if (address.general.sa_family == AF_INET6) {
    std::memcpy(bytes.data(), &address.v6.sin6_addr, bytes.size());
  } else {
    return false;
  }
  return is_public(bytes) || std::ranges::any_of(allowed_, [&](const Entry& entry) {
           return (entry.port == 0 || entry.port == port_of(address)) && entry.covers(host, bytes);
         });
}

void AddressGuard::check(std::string_view host, const SocketAddress& address) const {
  if (allows(host, address)) return;
  fail(ErrorKind::kForbidden,
       "The server may not fetch from {0}, which is not a public address. Start it with "
       "--allow-fetch {0} to allow that.",
       join_address(std::string(host), port_of(address)));
}

}  // namespace ogham
