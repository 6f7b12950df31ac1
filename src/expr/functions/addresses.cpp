#include <array>
#include <optional>
#include <string>
#include <utility>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "base/error.h"
#include "base/number_text.h"
#include "expr/functions/families.h"
#include "expr/functions/per_row.h"

namespace ogham {
namespace {

using Long = std::int64_t;
using Text = std::string_view;
using Bits = __uint128_t;

struct Family {
  int code;
  int bits;
  Text example;
};

constexpr Family kVersion4 = {.code = AF_INET, .bits = 32, .example = "192.168.0.0/16"};
constexpr Family kVersion6 = {.code = AF_INET6, .bits = 128, .example = "2001:db8::/32"};

std::optional<Bits> parse_address(Text text, const Family& family) {
  std::array<std::uint8_t, sizeof(Bits)> bytes = {};
  if (text.contains('\0') || inet_pton(family.code, std::string(text).c_str(), bytes.data()) != 1) {
    return std::nullopt;
  }
  Bits address = 0;
  for (int byte = 0; byte < family.bits / 8; ++byte) address = (address << 8) | bytes[byte];
  return address;
}

std::optional<Long> version_4(Text text) {
  return parse_address(text, kVersion4).transform([](Bits bits) {
    return static_cast<Long>(bits);
  });
}

std::optional<Long> version_4(Long number) {
  return std::in_range<std::uint32_t>(number) ? std::optional(number) : std::nullopt;
}

std::string dotted(Long address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, (address >> 16) & 0xFF, (address >> 8) & 0xFF,
                     address & 0xFF);
}

class Subnet {
 public:
  Subnet(const Expr& call, const Family& family) {
    const Text text = *setting<std::string>(call, 1);
    const std::size_t slash = std::min(text.find('/'), text.size());
    const std::optional<Bits> start = parse_address(text.substr(0, slash), family);
    const std::optional<Long> length =
        slash < text.size() ? parse_long(text.substr(slash + 1)) : family.bits;
    if (!start || !length || *length < 0 || *length > family.bits) {
      fail(ErrorKind::kInvalidInput, "'{}' is not a subnet such as '{}'.", text, family.example);
    }
    mask_ = *length == 0 ? 0 : ~Bits{0} << (family.bits - *length);
    start_ = *start & mask_;
  }

  template <typename Integer>
  bool contains(std::optional<Integer> address) const {
    return address && (static_cast<Bits>(*address) & mask_) == start_;
  }

 private:
  Bits mask_ = 0;
  Bits start_ = 0;
};

template <typename Address>
Overload version_4_match() {
  return prepared([](const Expr& call) {
    return [subnet = Subnet(call, kVersion4)](Address address) {
      return subnet.contains(version_4(address));
    };
  });
}

template <typename Address>
Overload version_4_parse() {
  return per_row([](Address address) { return version_4(address); });
}

template <typename Address>
Overload version_4_stringify() {
  return per_row([](Address address) { return version_4(address).transform(dotted); });
}

}  // namespace

void add_address_functions(FunctionRegistry& registry) {
  const Parameter subnet = {.name = "subnet", .kind = Parameter::Kind::kSetting};
  registry.add({
      .name = "ipv4_match",
      .doc = "Whether an address, as text or a number, is in a subnet such as '10.0.0.0/8'.",
      .parameters = {{"address"}, subnet},
      .overloads = {version_4_match<Text>(), version_4_match<Long>()},
      .sql = {"IPV4_MATCH"},
  });
  registry.add({
      .name = "ipv4_parse",
      .doc = "An address as a number; NULL if it is none.",
      .parameters = {{"address"}},
      .overloads = {version_4_parse<Text>(), version_4_parse<Long>()},
      .sql = {"IPV4_PARSE"},
  });
  registry.add({
      .name = "ipv4_stringify",
      .doc = "An address as four numbers with dots between; NULL if it is none.",
      .parameters = {{"address"}},
      .overloads = {version_4_stringify<Text>(), version_4_stringify<Long>()},
      .sql = {"IPV4_STRINGIFY"},
  });
  registry.add({
      .name = "ipv6_match",
      .doc = "Whether an address is in a subnet such as '2001:db8::/32'.",
      .parameters = {{"address"}, subnet},
      .overloads = {prepared([](const Expr& call) {
        return [wanted = Subnet(call, kVersion6)](Text address) {
          return wanted.contains(parse_address(address, kVersion6));
        };
      })},
      .sql = {"IPV6_MATCH"},
  });
}

}  // namespace ogham
