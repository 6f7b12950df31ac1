#include "roles/peon/push/intake.h"

#include <algorithm>

#include "base/limits.h"
#include "base/number_text.h"
#include "base/text_cursor.h"
#include "formats/excerpt.h"

namespace ogham {
namespace {

constexpr std::size_t kStretchBytes = std::size_t{1} << 20;
constexpr std::size_t kKeyBytesMax = 255;

void check_size(std::size_t bytes) {
  if (bytes <= limits().body_bytes) return;
  fail(ErrorKind::kResourceLimit,
       "A batch can have at most {} once decompressed (limits.body_size). Send these rows in "
       "several.",
       format_bytes(limits().body_bytes));
}

std::string read_key(const HttpExchange& exchange) {
  const std::string_view key = exchange.header("Idempotency-Key");
  const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
  if (key.size() <= kKeyBytesMax && std::ranges::all_of(key, is_printable)) return std::string(key);
  fail(ErrorKind::kInvalidInput, "An Idempotency-Key can have up to {} printable ASCII characters.",
       kKeyBytesMax);
}

bool claims_compression(const HttpExchange& exchange) {
  const std::string encoding = ascii_lower(exchange.header("Content-Encoding"));
  if (encoding.empty() || encoding == "identity") return false;
  if (encoding == "gzip" || encoding == "x-gzip" || encoding == "zstd") return true;
  fail(ErrorKind::kUnsupported, "Content-Encoding is \"{}\", but a push can be only gzip or zstd.",
       excerpt(encoding));
}

// Room is taken as the bytes arrive, so a client cannot hold it by only promising them.
std::string read_body(HttpExchange& exchange, Intake::Share& share) {
  const std::optional<std::int64_t> length = parse_long(exchange.header("Content-Length"));
  check_size(length.value_or(0));
  std::string body;
  body.reserve(length.value_or(0));
  for (std::size_t count = kStretchBytes; count == kStretchBytes;) {
    const std::size_t start = body.size();
    const std::size_t room = length ? std::min(*length - start, kStretchBytes) : kStretchBytes;
    body.resize(start + room);
    count = exchange.read_some(body.data() + start, room);
    body.resize(start + count);
    check_size(body.size());
    share.grow(count);
  }
  return body;
}

}  // namespace

void Intake::Share::grow(std::size_t bytes) {
  bytes_ += bytes;
  const std::size_t used = intake_.used_bytes_ += bytes;
  if (used - bytes_ < intake_.limit_bytes_) return;
  fail(ErrorKind::kCapacity,
       "The pushes that are under way take their limit of {}, so nothing was stored. Try again, or "
       "raise --memory.",
       format_bytes(intake_.limit_bytes_));
}

void receive_batch(HttpExchange& exchange, Intake::Share& share, PushedBatch& batch) {
  batch.label.key = read_key(exchange);
  batch.label.only_lines =
      ascii_lower(exchange.header("Content-Type")).starts_with("application/x-ndjson");
  const bool is_said_compressed = claims_compression(exchange);
  batch.record.body = read_body(exchange, share);
  batch.expanded =
      expand_batch(batch.record.body, [&, total = std::size_t{0}](std::size_t bytes) mutable {
        check_size(total += bytes);
        share.grow(bytes);
      });
  if (is_said_compressed && !batch.expanded) {
    fail(ErrorKind::kInvalidInput,
         "Content-Encoding says that the body is compressed, but it is not.");
  }
}

void discard_body(HttpExchange& exchange) {
  std::string buffer(kStretchBytes, '\0');
  for (std::size_t total = 0; total <= limits().body_bytes; total += buffer.size()) {
    if (exchange.read_some(buffer.data(), buffer.size()) < buffer.size()) return;
  }
}

}  // namespace ogham
