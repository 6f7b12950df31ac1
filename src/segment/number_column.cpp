#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include "segment/bytes.h"
#include "segment/decimals.h"
#include "segment/stored_columns.h"
#include "vector/kernels.h"

namespace ogham {
namespace {

using NullBits = std::span<const std::uint64_t>;

PackedInts open_values(std::string_view bytes, std::size_t rows) {
  const PackedInts values(bytes);
  check_stored(values.size() == rows, "a column has the wrong number of rows");
  return values;
}

NullBits open_nulls(std::string_view bytes, std::size_t rows) {
  const std::size_t words = mask_words(rows);
  check_stored(bytes.size() == words * 8, "a column's NULL bits do not match its rows");
  const NullBits bits(reinterpret_cast<const std::uint64_t*>(bytes.data()), words);
  check_stored(rows % 64 == 0 || bits.back() >> (rows % 64) == 0, "a row past the last is NULL");
  return bits;
}

bool any_in_range(NullBits bits, std::size_t first_row, std::size_t last_row) {
  return std::ranges::any_of(bits.subspan(first_row / 64, (last_row / 64) - (first_row / 64) + 1),
                             [](std::uint64_t word) { return word != 0; });
}

class NumberColumn final : public Column {
 public:
  NumberColumn(const std::shared_ptr<const SegmentBytes>& segment, const ColumnLayout& layout,
               std::size_t rows)
      : type_(layout.field.type),
        encoding_(layout.encoding),
        values_({segment, layout, PartKind::kValues},
                [rows](std::string_view bytes) { return open_values(bytes, rows); }) {
    if (encoding_ == Encoding::kDecimals) {
      decimal_places_ = static_cast<unsigned>(layout.parameter(0, kDecimalPlacesMax));
    }
    if (layout.find_part(PartKind::kNulls) != nullptr) {
      nulls_.emplace(PartSource(segment, layout, PartKind::kNulls),
                     [rows](std::string_view bytes) { return open_nulls(bytes, rows); });
    }
  }

  Type type() const override { return type_; }
  bool is_multi_value() const override { return false; }

  Vector read(Rows rows) const override {
    Vector vector = Vector::flat(type_, rows.size());
    if (rows.empty()) return vector;
    if (encoding_ == Encoding::kIntegers) {
      values_->read(rows, vector.mutable_values<std::int64_t>());
    } else {
      read_fractional(rows, vector.mutable_values<double>());
    }
    read_nulls(rows, vector);
    return vector;
  }

  const PackedInts* packed() const override {
    return encoding_ == Encoding::kIntegers ? &*values_ : nullptr;
  }

  const PackedInts* scaled() const override {
    if (encoding_ != Encoding::kDecimals) return nullptr;
    const Bounds bounds = values_->bounds();
    check_stored(-kScaledMax <= bounds.min && bounds.min <= bounds.max && bounds.max <= kScaledMax,
                 "a decimal is out of range");
    return &*values_;
  }

  double unscale(std::int64_t scaled) const override {
    double value = 0;
    unscale_decimals(type_, decimal_places_, std::span(&scaled, 1), std::span(&value, 1));
    return value;
  }

  NullBits null_bits() const override { return nulls_ ? **nulls_ : NullBits(); }
  std::shared_ptr<const StringDictionary> dictionary() const override { return nullptr; }
  const BitmapIndex* index() const override { return nullptr; }

 private:
  void read_fractional(Rows rows, std::span<double> values) const {
    alignas(64) std::array<std::int64_t, PackedInts::kBlockRows> buffer;
    for (std::size_t done = 0; done < rows.size(); done += buffer.size()) {
      const auto stored = std::span(buffer).first(std::min(buffer.size(), rows.size() - done));
      values_->read(rows.slice(done, stored.size()), stored);
      decode(stored, values.subspan(done, stored.size()));
    }
  }

  void decode(std::span<const std::int64_t> stored, std::span<double> values) const {
    if (encoding_ == Encoding::kDecimals) {
      unscale_decimals(type_, decimal_places_, stored, values);
    } else if (type_ == kFloatType) {
      std::ranges::transform(stored, values.begin(), [](std::int64_t bits) -> double {
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      });
    } else {
      std::memcpy(values.data(), stored.data(), stored.size_bytes());
    }
  }

  void read_nulls(Rows rows, Vector& vector) const {
    const NullBits bits = null_bits();
    if (bits.empty()) return;
    if (rows.is_range() && !any_in_range(bits, rows[0], rows[rows.size() - 1])) return;
    const std::span<std::uint8_t> nulls = vector.mutable_nulls();
    for (std::size_t i = 0; i < rows.size(); ++i)
      nulls[i] = (bits[rows[i] / 64] >> (rows[i] % 64)) & 1;
  }

  Type type_;
  Encoding encoding_;
  unsigned decimal_places_ = 0;
  StoredPart<PackedInts> values_;
  std::optional<StoredPart<NullBits>> nulls_;
};

}  // namespace

std::unique_ptr<const Column> open_number_column(const std::shared_ptr<const SegmentBytes>& segment,
                                                 const ColumnLayout& layout, std::size_t rows) {
  return std::make_unique<NumberColumn>(segment, layout, rows);
}

}  // namespace ogham
