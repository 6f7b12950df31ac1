#include "segment/packed_ints.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <optional>

#include "base/error.h"
#include "segment/bytes.h"
#include "vector/bit_packing.h"
#include "vector/kernels.h"

// The bytes are a count (u64), a BlockHeader for each 2048 values, each block's data, and 16 zero
// bytes. A block's data is its packed values, after a Fit if its encoding is kFitted.

namespace ogham {
namespace {

static_assert(std::endian::native == std::endian::little, "Stored integers are little-endian.");

constexpr std::size_t kBlockRows = PackedInts::kBlockRows;
constexpr std::size_t kBlockWords = kBlockRows / kPackingRun;

enum class BlockEncoding : std::uint8_t {
  kOffset = 0,  // value = min + packed
  kFitted = 1,  // value = Fit::apply(packed)
};

struct BlockHeader {
  std::int64_t min;
  std::int64_t max;
  std::uint64_t offset : 48;  // Of the block's data, from the count.
  std::uint64_t width : 8;
  std::uint64_t encoding : 8;
};
static_assert(sizeof(BlockHeader) == 24);

/// A line through a block's values, in multiples of `step`. Storing each value's distance from it
/// is as small as delta coding for timestamps and offsets, yet any row can be read alone.
struct Fit {
  std::uint64_t base = 0;
  std::uint64_t step = 1;
  std::uint64_t slope = 0;  // Steps for each row, times 65536.

  std::uint64_t rise(std::size_t row) const { return (row * slope) >> 16; }
  std::uint64_t apply(std::size_t row, std::uint64_t packed) const {
    return base + (step * (packed + rise(row)));
  }
};

std::size_t blocks_for(std::size_t rows) {
  return (rows + kBlockRows - 1) / kBlockRows;
}

std::size_t header_offset(std::size_t block) {
  return sizeof(std::uint64_t) + (block * sizeof(BlockHeader));
}

std::uint64_t distance(std::int64_t from, std::int64_t to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

std::uint64_t common_divisor(std::span<const std::uint64_t> values) {
  std::uint64_t divisor = 0;
  std::uint64_t previous = 0;
  for (const std::uint64_t value : values) {
    if (value == previous) continue;
    previous = value;
    if (divisor == 0 || value % divisor != 0) divisor = std::gcd(divisor, value);
    if (divisor == 1) break;
  }
  return std::max<std::uint64_t>(divisor, 1);
}

/// Replaces `offsets` from `min` with residuals, if that saves enough to pay for slower reading.
std::optional<Fit> try_fit(std::span<std::uint64_t> offsets, std::int64_t min, unsigned& width) {
  constexpr unsigned kSavedBitsMin = 4;
  constexpr std::uint64_t kRiseMax = std::uint64_t{1} << 36;
  if (width <= kSavedBitsMin || width > 57 || offsets.size() < kPackingRun) return std::nullopt;

  Fit fit = {.step = common_divisor(offsets)};
  const bool ascends = std::ranges::is_sorted(offsets);
  if (fit.step == 1 && !ascends) return std::nullopt;

  std::array<std::int64_t, kBlockRows> buffer;  // NOLINT(*-member-init): filled just below.
  const std::span residuals(buffer.data(), offsets.size());
  std::ranges::transform(offsets, residuals.begin(), [&](std::uint64_t offset) {
    return static_cast<std::int64_t>(fit.step == 1 ? offset : offset / fit.step);
  });
  const auto rise = static_cast<std::uint64_t>(residuals.back());
  if (ascends && rise < kRiseMax) fit.slope = (rise << 16) / (offsets.size() - 1);
  for (std::size_t row = 0; row < residuals.size(); ++row) {
    residuals[row] -= static_cast<std::int64_t>(fit.rise(row));
  }

  const auto [low, high] = std::ranges::minmax(residuals);
  const unsigned fitted_width = packing_width(distance(low, high));
  if (fitted_width + kSavedBitsMin > width) return std::nullopt;
  std::ranges::transform(residuals, offsets.begin(),
                         [low](std::int64_t residual) { return distance(low, residual); });
  fit.base = static_cast<std::uint64_t>(min) + (static_cast<std::uint64_t>(low) * fit.step);
  width = fitted_width;
  return fit;
}

template <typename T>
BlockHeader append_block(std::span<const T> values, std::string& out) {
  T min = values[0];
  T max = values[0];
  for (const T value : values) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  std::array<std::uint64_t, kBlockRows> buffer;  // NOLINT(*-member-init): filled just below.
  const std::span offsets(buffer.data(), values.size());
  std::ranges::transform(values, offsets.begin(), [min](T value) { return distance(min, value); });

  unsigned width = packing_width(distance(min, max));
  const std::optional<Fit> fit = try_fit(offsets, min, width);
  const BlockEncoding encoding = fit ? BlockEncoding::kFitted : BlockEncoding::kOffset;
  const BlockHeader header = {.min = min,
                              .max = max,
                              .offset = out.size(),
                              .width = width,
                              .encoding = static_cast<std::uint64_t>(encoding)};
  if (fit) out.append(reinterpret_cast<const char*>(&*fit), sizeof(Fit));
  pack_bits(offsets, width, out);
  return header;
}

template <typename T>
std::string pack(std::span<const T> values) {
  const std::uint64_t count = values.size();
  std::string out(header_offset(blocks_for(count)), '\0');
  std::memcpy(out.data(), &count, sizeof count);
  for (std::size_t block = 0; block < blocks_for(count); ++block) {
    const std::size_t first = block * kBlockRows;
    const BlockHeader header =
        append_block(values.subspan(first, std::min(kBlockRows, count - first)), out);
    std::memcpy(&out[header_offset(block)], &header, sizeof header);
  }
  out.append(kPackingSlackBytes, '\0');
  return out;
}

[[noreturn]] void fail_damaged() {
  fail(ErrorKind::kCorrupt, "A block of packed integers lies outside its part of the file.");
}

}  // namespace

std::string pack_ints(std::span<const std::int64_t> values) {
  return pack(values);
}

std::string pack_ints(std::span<const std::uint32_t> values) {
  return pack(values);
}

class PackedInts::Block {
 public:
  Block(const char* bytes, std::size_t index)
      : header_(load_word<BlockHeader>(bytes + header_offset(index))),
        data_(bytes + header_.offset) {}

  Bounds bounds() const { return {.min = header_.min, .max = header_.max}; }
  bool is_fitted() const { return header_.encoding != 0; }

  PackedBits bits() const {
    return {.data = data_ + (is_fitted() ? sizeof(Fit) : 0),
            .width = static_cast<unsigned>(header_.width)};
  }

  std::int64_t at(std::size_t row) const {
    const std::uint64_t packed = bits().at(row);
    if (is_fitted()) return static_cast<std::int64_t>(load_word<Fit>(data_).apply(row, packed));
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(header_.min) + packed);
  }

  /// The values from `first` on.
  template <typename T>
  void read(std::size_t first, std::span<T> out) const {
    const std::size_t head =
        std::min((kPackingRun - (first % kPackingRun)) % kPackingRun, out.size());
    const std::size_t body = (out.size() - head) / kPackingRun * kPackingRun;
    for (std::size_t i = 0; i < head; ++i) out[i] = static_cast<T>(at(first + i));
    if (body > 0) read_runs(first + head, out.subspan(head, body));
    for (std::size_t i = head + body; i < out.size(); ++i) out[i] = static_cast<T>(at(first + i));
  }

  void prefetch(std::size_t row) const {
    __builtin_prefetch(bits().data + (row * header_.width / 8));
  }

  template <typename Passes>
  void keep_singly(std::span<std::uint64_t> mask, const Passes& passes) const {
    for (std::size_t word = 0; word < mask.size(); ++word) {
      for (std::uint64_t left = mask[word]; left != 0; left &= left - 1) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(left));
        mask[word] ^= static_cast<std::uint64_t>(!passes(at((word * 64) + bit))) << bit;
      }
    }
  }

 private:
  template <typename T>
  void read_runs(std::size_t first, std::span<T> out) const {
    const PackedBits runs = bits().from_run(first / kPackingRun);
    if (!is_fitted()) {
      unpack_bits(runs, static_cast<T>(header_.min), out);
      return;
    }
    unpack_bits(runs, T{0}, out);
    const auto fit = load_word<Fit>(data_);
    for (std::size_t i = 0; i < out.size(); ++i) {
      out[i] = static_cast<T>(fit.apply(first + i, static_cast<std::uint64_t>(out[i])));
    }
  }

  BlockHeader header_;
  const char* data_;
};

PackedInts::PackedInts(std::string_view bytes) : bytes_(std::to_address(bytes.begin())) {
  if (bytes.size() < sizeof(std::uint64_t) + kPackingSlackBytes) fail_damaged();
  const std::size_t end = bytes.size() - kPackingSlackBytes;
  size_ = load_word<std::uint64_t>(bytes_);
  if (size_ / kBlockRows > end || header_offset(blocks_for(size_)) > end) fail_damaged();

  for (std::size_t index = 0; index < blocks_for(size_); ++index) {
    const auto header = load_word<BlockHeader>(bytes_ + header_offset(index));
    const auto width = static_cast<unsigned>(header.width);
    const std::size_t rows = std::min(kBlockRows, size_ - (index * kBlockRows));
    const bool fitted =
        header.encoding == static_cast<std::uint64_t>(BlockEncoding::kFitted) && width <= 57;
    const bool plain = header.encoding == static_cast<std::uint64_t>(BlockEncoding::kOffset) &&
                       width == packing_width(distance(header.min, header.max));
    const std::size_t data_bytes = (fitted ? sizeof(Fit) : 0) + packed_bytes(rows, width);
    if ((!plain && !fitted) || header.min > header.max || header.offset + data_bytes > end) {
      fail_damaged();
    }
    bounds_.min = index == 0 ? header.min : std::min(bounds_.min, header.min);
    bounds_.max = index == 0 ? header.max : std::max(bounds_.max, header.max);
  }
}

inline PackedInts::Block PackedInts::block(std::size_t index) const {
  return {bytes_, index};
}

std::int64_t PackedInts::at(std::size_t row) const {
  return block(row / kBlockRows).at(row % kBlockRows);
}

template <typename T>
void PackedInts::read_range(std::size_t first, std::span<T> out) const {
  while (!out.empty()) {
    const std::size_t count = std::min(out.size(), kBlockRows - (first % kBlockRows));
    block(first / kBlockRows).read(first % kBlockRows, out.first(count));
    first += count;
    out = out.subspan(count);
  }
}

template <typename T>
void PackedInts::read_into(Rows rows, std::span<T> out) const {
  if (rows.empty()) return;
  if (rows.is_range()) {
    read_range(rows[0], out.first(rows.size()));
    return;
  }

  // Past about one row in twelve, unpacking whole runs and picking from them is cheaper.
  const std::span<const std::uint32_t> numbers = rows.numbers();
  if (numbers.size() * 12 < numbers.back() - numbers.front() || numbers.size() < kPackingRun) {
    // Each row is likely to miss the cache. Asking for many before reading any overlaps the misses.
    for (std::size_t done = 0; done < numbers.size(); done += kBlockRows) {
      const auto some = numbers.subspan(done, std::min(kBlockRows, numbers.size() - done));
      for (const std::uint32_t row : some) block(row / kBlockRows).prefetch(row % kBlockRows);
      for (std::size_t i = 0; i < some.size(); ++i) {
        out[done + i] = static_cast<T>(block(some[i] / kBlockRows).at(some[i] % kBlockRows));
      }
    }
    return;
  }
  // The low halves of values are quicker to unpack, and tell them apart if they are close.
  constexpr std::uint64_t kCloseMax = std::uint64_t{1} << 25;
  if (distance(bounds_.min, bounds_.max) < kCloseMax) {
    pick_from_runs<std::uint32_t>(numbers, out);
  } else {
    pick_from_runs<T>(numbers, out);
  }
}

template <typename Unpacked, typename T>
void PackedInts::pick_from_runs(std::span<const std::uint32_t> rows, std::span<T> out) const {
  // NOLINTNEXTLINE(*-member-init): filled before it is read.
  alignas(64) std::array<Unpacked, kBlockRows> unpacked;
  const auto restore = [min = bounds_.min](Unpacked value) -> T {
    if constexpr (std::is_same_v<Unpacked, T>) return value;
    return static_cast<T>(min + static_cast<std::uint32_t>(value - static_cast<Unpacked>(min)));
  };
  for (std::size_t i = 0; i < rows.size();) {
    const std::size_t first = rows[i] / kPackingRun * kPackingRun;
    const std::size_t end = std::min({((first / kBlockRows) + 1) * kBlockRows, size_,
                                      ((rows.back() / kPackingRun) + 1) * kPackingRun});
    read_range(first, std::span(unpacked.data(), end - first));
    const auto stop = static_cast<std::size_t>(std::ranges::lower_bound(rows, end) - rows.begin());
    for (; i < stop; ++i) out[i] = restore(unpacked[rows[i] - first]);
  }
}

void PackedInts::read(Rows rows, std::span<std::int64_t> out) const {
  read_into(rows, out);
}

void PackedInts::read(Rows rows, std::span<std::uint32_t> out) const {
  read_into(rows, out);
}

std::size_t PackedInts::lower_bound(std::int64_t value) const {
  if (size_ == 0 || value <= bounds_.min) return 0;
  if (value > bounds_.max) return size_;
  std::size_t low = 0;
  std::size_t high = size_;
  while (low < high) {
    const std::size_t middle = std::midpoint(low, high);
    // Most steps are settled by a block's bounds, without touching its data.
    const Block holder = block(middle / kBlockRows);
    const bool below = holder.bounds().max < value ||
                       (holder.bounds().min < value && holder.at(middle % kBlockRows) < value);
    if (below) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <typename Keep>
void PackedInts::for_each_masked_block(std::size_t first_row, std::span<std::uint64_t> mask,
                                       const Keep& keep) const {
  const std::size_t words = std::min(mask.size(), mask_words(size_ - first_row));
  for (std::size_t word = 0; word < words; word += kBlockWords) {
    keep(block((first_row / kBlockRows) + (word / kBlockWords)),
         mask.subspan(word, std::min(kBlockWords, words - word)));
  }
}

void PackedInts::keep_range(Bounds range, bool outside, std::size_t first_row,
                            std::span<std::uint64_t> mask) const {
  for_each_masked_block(first_row, mask, [&](const Block& rows, std::span<std::uint64_t> words) {
    const Bounds held = rows.bounds();
    const Bounds met = {.min = std::max(range.min, held.min), .max = std::min(range.max, held.max)};
    if (met.min > met.max || met == held) {
      if ((met == held) == outside) std::ranges::fill(words, 0);
    } else if (rows.is_fitted()) {
      rows.keep_singly(words, [&](std::int64_t value) {
        return (met.min <= value && value <= met.max) != outside;
      });
    } else {
      keep_packed_range(rows.bits(), distance(held.min, met.min), distance(held.min, met.max),
                        outside, words);
    }
  });
}

void PackedInts::keep_listed(std::span<const std::uint8_t> passes, std::size_t first_row,
                             std::span<std::uint64_t> mask) const {
  for_each_masked_block(first_row, mask, [&](const Block& rows, std::span<std::uint64_t> words) {
    const auto min = static_cast<std::size_t>(rows.bounds().min);
    if (rows.is_fitted()) {
      rows.keep_singly(words, [&](std::int64_t value) {
        const auto place = static_cast<std::size_t>(value);
        return place < passes.size() && passes[place] != 0;
      });
    } else {
      keep_packed_listed(rows.bits(), passes.subspan(std::min(min, passes.size())), words);
    }
  });
}

}  // namespace ogham
