#include "ingest/row_buckets.h"

#include <algorithm>
#include <limits>
#include <random>

#include "base/error.h"
#include "formats/excerpt.h"
#include "ingest/row_order.h"
#include "vector/batch.h"

namespace ogham {
namespace {

using Hashes = std::vector<std::uint64_t>;

// A range then misses its target by about 6%.
constexpr std::uint64_t kSamplesPerSegment = 256;

// Any key will do as a bound, and the metadata store should not hold long ones.
constexpr std::size_t kBoundBytesMax = 1024;

template <typename Visit>
void for_each_range(std::size_t rows, const Visit& visit) {
  for_each_batch(rows,
                 [&](std::size_t first, std::size_t count) { visit(Rows::range(first, count)); });
}

void append_terms(const DimensionHash& hash, const Vector& flat, Hashes& terms) {
  with_storage(flat.type(), [&]<typename T>() {
    const std::span<const T> values = flat.values<T>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      terms.push_back(is_null_at(flat, i) ? 0 : hash.term(values[i]));
    }
  });
}

void add_terms(const Column& column, const DimensionHash& hash, Hashes& hashes) {
  Hashes entries;
  if (const auto dictionary = column.dictionary()) {
    for_each_range(dictionary->size(),
                   [&](Rows ids) { append_terms(hash, dictionary->decode(ids), entries); });
  }
  Hashes terms;
  for_each_range(hashes.size(), [&](Rows rows) {
    const Vector cells = column.read(rows);
    const Vector& values = cells.is_multi_value() ? cells.elements() : cells;
    terms.clear();
    if (values.shape() == Vector::Shape::kDictionary) {
      for (const std::uint32_t id : values.ids()) terms.push_back(entries[id]);
    } else {
      append_terms(hash, values.flatten(), terms);
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t first = cells.is_multi_value() ? cells.offsets()[i] : i;
      const std::size_t count = cells.is_multi_value() ? cells.offsets()[i + 1] - first : 1;
      hashes[rows[i]] += DimensionHash::join(std::span(terms).subspan(first, count));
    }
  });
}

Hashes hash_rows(const Segment& run, const std::vector<Field>& dimensions) {
  Hashes hashes(run.row_count());
  for (const Field& dimension : dimensions) {
    if (const Column* column = run.find_column(dimension.name)) {
      add_terms(*column, DimensionHash(dimension.name), hashes);
    }
  }
  return hashes;
}

/// The time and the dimensions, discovered ones included.
std::vector<Field> all_keys(const Segment& run, const SinkSpec& sink) {
  std::vector<Field> keys = run.fields();
  for (const StoredColumn& column : sink.columns) {
    if (column.is_metric()) std::erase(keys, column.field);
  }
  return keys;
}

Hashes identify_rows(const Segment& run, const SinkSpec& sink) {
  Hashes identities = hash_rows(run, all_keys(run, sink));
  if (sink.rollup) return identities;
  // Equal rows stay apart. The seed is the run's own, so a task always chooses the same bounds.
  std::ranges::generate(identities,
                        std::mt19937_64(std::ranges::fold_left(identities, 0UL, std::plus())));
  return identities;
}

std::vector<PartitionKey> read_keys(const Segment& run, const std::vector<Field>& dimensions,
                                    Rows rows) {
  std::vector<PartitionKey> keys(rows.size(), PartitionKey(dimensions.size()));
  for (std::size_t place = 0; place < dimensions.size(); ++place) {
    const Column* column = run.find_column(dimensions[place].name);
    if (column == nullptr) continue;
    if (column->is_multi_value()) {
      fail(ErrorKind::kInvalidInput,
           "Rows cannot be put in ranges of \"{}\", because some have several values in it. Choose "
           "another dimension, or hashed partitions.",
           excerpt(dimensions[place].name));
    }
    const Vector values = column->read(rows).flatten();
    for (std::size_t i = 0; i < rows.size(); ++i) keys[i][place] = values.value_at(i);
  }
  return keys;
}

void shorten(PartitionKey& key) {
  for (Value& value : key) {
    auto* text = std::get_if<std::string>(&value);
    if (text == nullptr || text->size() <= kBoundBytesMax) continue;
    std::size_t size = kBoundBytesMax;
    while (size > 0 && (static_cast<unsigned char>((*text)[size]) & 0xC0U) == 0x80) --size;
    *text = text->substr(0, size);
  }
}

}  // namespace

std::vector<Sample> sample_rows(const Segment& run, const SinkSpec& sink,
                                const PartitionsSpec& spec) {
  const std::uint64_t highest = std::numeric_limits<std::uint64_t>::max() /
                                std::max(spec.target_rows, kSamplesPerSegment) * kSamplesPerSegment;
  const Hashes identities = identify_rows(run, sink);
  const std::vector<Field> dimensions =
      spec.kind == PartitionsSpec::Kind::kRange ? spec.dimensions : std::vector<Field>();
  std::vector<Sample> samples;
  std::vector<std::uint32_t> picked;
  for_each_range(run.row_count(), [&](Rows rows) {
    picked.clear();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (identities[rows[i]] <= highest) picked.push_back(rows[i]);
    }
    std::vector<PartitionKey> keys = read_keys(run, dimensions, Rows::list(picked));
    for (std::size_t i = 0; i < picked.size(); ++i) {
      shorten(keys[i]);
      samples.push_back({.identity = identities[picked[i]], .key = std::move(keys[i])});
    }
  });
  return samples;
}

std::vector<std::uint32_t> bucket_rows(const Segment& run, const SinkSpec& sink,
                                       const PartitionsSpec& spec, const ChunkPlan& plan) {
  std::vector<std::uint32_t> buckets;
  buckets.reserve(run.row_count());
  if (spec.kind == PartitionsSpec::Kind::kHashed) {
    const auto dimensions = spec.dimensions.empty() ? all_keys(run, sink) : spec.dimensions;
    for (const std::uint64_t hash : hash_rows(run, dimensions)) {
      buckets.push_back(hash % plan.buckets);
    }
    return buckets;
  }
  for_each_range(run.row_count(), [&](Rows rows) {
    for (const PartitionKey& key : read_keys(run, spec.dimensions, rows)) {
      const auto above = std::ranges::partition_point(
          plan.bounds, [&](const PartitionKey& bound) { return compare_keys(bound, key) <= 0; });
      buckets.push_back(above - plan.bounds.begin());
    }
  });
  return buckets;
}

}  // namespace ogham
