#include "base/wire.h"

#include "base/error.h"

namespace ogham {
namespace {

// Well above the nesting of any expression that a parser lets through.
constexpr int kDepthMax = 5000;

}  // namespace

std::size_t WireReader::read_count() {
  const auto count = read<std::uint64_t>();
  if (count > rest_.size()) fail_malformed();
  return count;
}

std::string_view WireReader::read_bytes(std::size_t size) {
  if (size > rest_.size()) fail_malformed();
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void WireReader::expect_end() const {
  if (!rest_.empty()) fail_malformed();
}

void WireReader::descend() {
  if (++depth_ > kDepthMax) fail_malformed();
}

void WireReader::fail_malformed() {
  fail(ErrorKind::kCorrupt, "A message from another role is cut short or malformed.");
}

}  // namespace ogham
