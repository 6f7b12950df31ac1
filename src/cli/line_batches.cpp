#include "cli/line_batches.h"

#include <array>
#include <cerrno>
#include <string_view>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"

namespace ogham {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{4} << 20;
constexpr std::size_t kLineBytesMax = std::size_t{64} << 20;
constexpr int kIdlePatienceMillis = 100;
// Lets the writer of a full pipe refill it, which holds far less than a batch.
constexpr int kRefillPatienceMillis = 1;
constexpr int kRefillsMax = 128;

}  // namespace

LineBatches::LineBatches(int descriptor, std::function<bool()> stopped)
    : descriptor_(descriptor), stopped_(std::move(stopped)) {}

std::string LineBatches::next() {
  while (whole_bytes_ == 0 && !ended_ && !stopped_()) read_more(kIdlePatienceMillis);
  for (int refills = 0; refills < kRefillsMax && pending_.size() < kBatchBytes; ++refills) {
    if (ended_ || stopped_() || !read_more(kRefillPatienceMillis)) break;
  }
  // Ctrl-C also ends the writer, perhaps within a line.
  const std::size_t size = ended_ && !stopped_() ? pending_.size() : whole_bytes_;
  std::string batch = pending_.substr(0, size);
  pending_.erase(0, size);
  whole_bytes_ = 0;
  return batch;
}

bool LineBatches::read_more(int patience_millis) {
  pollfd input = {.fd = descriptor_, .events = POLLIN};
  if (::poll(&input, 1, patience_millis) <= 0) return false;
  std::array<char, 64 * 1024> buffer{};
  const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
  if (count < 0 && (errno == EINTR || errno == EAGAIN)) return false;
  if (count < 0) fail_io("read", "standard input");
  ended_ = count == 0;

  const std::string_view bytes(buffer.data(), count);
  if (const std::size_t last = bytes.rfind('\n'); last != std::string_view::npos) {
    whole_bytes_ = pending_.size() + last + 1;
  }
  pending_.append(bytes);
  if (pending_.size() - whole_bytes_ > kLineBytesMax) {
    fail(ErrorKind::kResourceLimit, "A line of the input is longer than {}. Is it JSON lines?",
         format_bytes(kLineBytesMax));
  }
  return !ended_;
}

}  // namespace ogham
