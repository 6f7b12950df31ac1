#include "expr/sketches/quantiles.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <utility>

#include <hwy/contrib/sort/vqsort.h>
#include <quantiles_sketch.hpp>

#include "vector/vectorised.h"

namespace ogham {
namespace {

using Sketch = datasketches::quantiles_sketch<double>;

constexpr std::string_view kFamily = "quantiles";
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Sketch read_library_sketch(std::string_view bytes) {
  // The library does not check the size of the first version, which nothing has written for years.
  if (bytes.size() > 1 && bytes[1] == 1) fail_not_a_sketch(kFamily, "its version is too old");
  return read_sketch(kFamily, [&] { return Sketch::deserialize(bytes.data(), bytes.size()); });
}

/// False unless every value, none of which is NaN, is such an integer.
OGHAM_VECTORISED bool narrow_exactly(std::span<const double> values,
                                     std::span<std::int32_t> whole) {
  constexpr double kMax = std::numeric_limits<std::int32_t>::max();
  std::uint64_t differences = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    whole[i] = static_cast<std::int32_t>(std::abs(values[i]) <= kMax ? values[i] : 0);
    differences |= std::bit_cast<std::uint64_t>(static_cast<double>(whole[i])) ^
                   std::bit_cast<std::uint64_t>(values[i]);
  }
  return differences == 0;
}

/// Whole numbers, as most measurements are, sort twice as fast in half the bits.
void sort_values(std::span<double> values) {
  std::vector<std::int32_t> whole(values.size());
  if (!narrow_exactly(values, whole)) {
    hwy::VQSort(values.data(), values.size(), hwy::SortAscending());
    return;
  }
  hwy::VQSort(whole.data(), whole.size(), hwy::SortAscending());
  std::ranges::copy(whole, values.begin());
}

/// The sketch of a power of two of values, at least 2k. The library would sort them 2k at a time
/// and halve pairs of those; sorting them all with SIMD, to keep every nth, is faster and closer.
Sketch summarise(std::span<double> values, std::uint16_t k) {
  struct Head {
    std::uint8_t words = 2;
    std::uint8_t version = 3;
    std::uint8_t family = 8;
    std::uint8_t flags = 0x18;  // Compact and sorted.
    std::uint16_t k = 0;
    std::uint16_t unused = 0;
    std::uint64_t count = 0;
    double least = 0;
    double most = 0;
  };
  sort_values(values);
  const Head head = {
      .k = k, .count = values.size(), .least = values.front(), .most = values.back()};
  std::vector<double> words(std::from_range, std::bit_cast<std::array<double, 4>>(head));

  thread_local std::mt19937 random(std::random_device{}());
  const std::size_t step = values.size() / k;
  for (std::size_t i = random() % step; i < values.size(); i += step) words.push_back(values[i]);
  return Sketch::deserialize(words.data(), words.size() * sizeof(double));
}

}  // namespace

class Quantiles::Library : public Sketch {
 public:
  explicit Library(Sketch sketch) : Sketch(std::move(sketch)) {}
};

Quantiles::Quantiles(std::uint16_t k) : k_(k) {}
Quantiles::Quantiles(Quantiles&& other) noexcept = default;
Quantiles& Quantiles::operator=(Quantiles&& other) noexcept = default;
Quantiles::~Quantiles() = default;

Quantiles Quantiles::read(std::string_view bytes) {
  Quantiles sketch;
  if (!bytes.empty()) sketch.library_ = std::make_unique<Library>(read_library_sketch(bytes));
  return sketch;
}

Quantiles::Library& Quantiles::absorb() const {
  if (!library_) library_ = std::make_unique<Library>(Sketch(k_));
  std::span<double> rest = waiting_;
  while (rest.size() >= 2 * std::size_t{k_}) {
    const std::span<double> run = rest.first(std::bit_floor(rest.size()));
    library_->merge(summarise(run, k_));
    rest = rest.subspan(run.size());
  }
  for (const double value : rest) library_->update(value);
  waiting_.clear();
  return *library_;
}

void Quantiles::merge(std::string_view bytes) {
  if (!bytes.empty()) absorb().merge(read_library_sketch(bytes));
}

std::string Quantiles::bytes() {
  return as_bytes(absorb().serialize());
}

std::uint64_t Quantiles::count() const {
  return waiting_.size() + (library_ ? library_->get_n() : 0);
}

double Quantiles::quantile(double fraction) const {
  check_fraction(fraction);
  if (count() == 0) return kNaN;
  // The sample may lack these two, but the sketch knows them.
  if (fraction == 0) return absorb().get_min_item();
  if (fraction == 1) return absorb().get_max_item();
  return absorb().get_quantile(fraction);
}

double Quantiles::rank(double value) const {
  return count() == 0 || std::isnan(value) ? kNaN : absorb().get_rank(value, false);
}

std::string Quantiles::summary() {
  return absorb().to_string();
}

std::size_t Quantiles::memory_bytes() const {
  const std::size_t waiting_bytes = waiting_.capacity() * sizeof(double);
  if (!library_) return waiting_bytes;
  const std::uint64_t k = library_->get_k();
  const std::uint64_t levels = std::bit_width(count() / (2 * k));
  return waiting_bytes + sizeof(Library) +
         (sizeof(double) * (std::min(2 * count(), 2 * k) + (levels * k)));
}

void check_fraction(double fraction) {
  if (fraction >= 0 && fraction <= 1) return;
  fail(ErrorKind::kInvalidInput, "A quantile's fraction must be from 0 to 1, not {}.", fraction);
}

}  // namespace ogham
