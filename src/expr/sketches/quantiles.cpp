#include "expr/sketches/quantiles.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include <quantiles_sketch.hpp>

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

Quantiles::Library& Quantiles::library() {
  if (!library_) library_ = std::make_unique<Library>(Sketch(k_));
  return *library_;
}

void Quantiles::add(double value) {
  library().update(value);
}

void Quantiles::merge(std::string_view bytes) {
  if (!bytes.empty()) library().merge(read_library_sketch(bytes));
}

std::string Quantiles::bytes() {
  return as_bytes(library().serialize());
}

std::uint64_t Quantiles::count() const {
  return library_ ? library_->get_n() : 0;
}

double Quantiles::quantile(double fraction) const {
  check_fraction(fraction);
  if (count() == 0) return kNaN;
  // The sample may lack these two, but the sketch knows them.
  if (fraction == 0) return library_->get_min_item();
  if (fraction == 1) return library_->get_max_item();
  return library_->get_quantile(fraction);
}

double Quantiles::rank(double value) const {
  return count() == 0 || std::isnan(value) ? kNaN : library_->get_rank(value, false);
}

std::string Quantiles::summary() {
  return library().to_string();
}

std::size_t Quantiles::memory_bytes() const {
  if (!library_) return 0;
  const std::uint64_t k = library_->get_k();
  const std::uint64_t levels = std::bit_width(count() / (2 * k));
  return sizeof(Library) + (sizeof(double) * (std::min(2 * count(), 2 * k) + (levels * k)));
}

void check_fraction(double fraction) {
  if (fraction >= 0 && fraction <= 1) return;
  fail(ErrorKind::kInvalidInput, "A quantile's fraction must be from 0 to 1, not {}.", fraction);
}

}  // namespace ogham
