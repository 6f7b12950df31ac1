#include "segment/path_columns.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "vector/nested_vectors.h"
#include "vector/string_interner.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr char kBeforeKey = '\xFF';

// Objects that are used as maps have ever new keys, and each column takes a pass over all rows.
constexpr std::size_t kColumnsMax = 256;
constexpr std::size_t kPathsSeenMax = 16 * kColumnsMax;

constexpr std::size_t kPrefetchDistance = 4;

/// What one path leads to in the distinct documents of a column.
struct Leaves {
  std::string name;
  std::vector<std::uint32_t> documents;
  std::string values;  // One for each, packed. A copy, because the documents lie far apart.
};

class LeafCollector {
 public:
  void add(std::string& name, std::uint32_t id, Nested object) {
    for (const Nested::Member& member : object.members()) {
      const std::size_t size = name.size();
      name.append(1, kBeforeKey).append(member.key);
      const Nested value(member.value);
      if (member.key.contains(kBeforeKey)) {
        has_all_ = false;
      } else if (value.is_object()) {
        add(name, id, value);
      } else if (!value.is_null()) {
        add_leaf(name, id, value);
      }
      name.resize(size);
    }
  }

  /// The most common first.
  std::vector<Leaves> take() {
    std::ranges::stable_sort(paths_, std::greater(),
                             [](const Leaves& leaves) { return leaves.documents.size(); });
    has_all_ = has_all_ && paths_.size() <= kColumnsMax;
    paths_.resize(std::min(paths_.size(), kColumnsMax));
    return std::move(paths_);
  }

  bool has_all() const { return has_all_; }

 private:
  void add_leaf(const std::string& name, std::uint32_t id, Nested value) {
    std::uint32_t number = names_.find(name);
    if (number >= paths_.size() && paths_.size() == kPathsSeenMax) {
      has_all_ = false;
      return;
    }
    if (number >= paths_.size()) {
      number = names_.intern(name);
      paths_.push_back({.name = name});
    }
    paths_[number].documents.push_back(id);
    paths_[number].values += value.bytes();
  }

  StringInterner names_;
  std::vector<Leaves> paths_;
  bool has_all_ = true;
};

// A mixture is not widened, since 1 and 1.0 differ as text.
Type stored_type(const Leaves& leaves) {
  const Nested::Iterator first(leaves.values);
  const Type type = type_of(*first);
  const bool is_uniform = std::ranges::all_of(
      first, Nested::end(), [type](Nested value) { return type_of(value) == type; });
  return is_uniform && type.is_scalar() ? type : kJsonType;
}

Vector rows_of(const Leaves& leaves, const StringRows& json) {
  const Type type = stored_type(leaves);
  VectorBuilder values(type);
  values.append_null();
  std::vector<std::uint32_t> place_of_id(json.strings.size() + 1);
  for (Nested::Iterator value(leaves.values); const std::uint32_t id : leaves.documents) {
    place_of_id[id] = static_cast<std::uint32_t>(values.size());
    append_converted(*value, type, values);
    ++value;
  }
  std::vector<std::uint32_t> places(json.ids.size());
  std::ranges::transform(json.ids, places.begin(),
                         [&](std::uint32_t id) { return place_of_id[id]; });
  return values.finish().take(Rows::list(places));
}

}  // namespace

bool may_have_column(const JsonPath& path) {
  return !path.steps.empty() && std::ranges::all_of(path.steps, [](const JsonPath::Step& step) {
    const auto* key = std::get_if<std::string>(&step);
    return key != nullptr && !key->contains(kBeforeKey);
  });
}

std::string path_column_name(std::string_view column, const JsonPath& path) {
  std::string name = kBeforeKey + std::string(column);
  for (const JsonPath::Step& step : path.steps) name += kBeforeKey + std::get<std::string>(step);
  return name;
}

bool is_path_column_name(std::string_view name) {
  return name.starts_with(kBeforeKey) && name.find(kBeforeKey, 1) != std::string_view::npos;
}

std::string readable_column_name(std::string_view name) {
  if (!is_path_column_name(name)) return std::string(name);
  std::string readable(name.substr(1));
  std::ranges::replace(readable, kBeforeKey, '.');
  return readable;
}

PathColumns encode_paths(std::string_view column, const StringRows& json, bool indexed) {
  LeafCollector collector;
  std::string name = kBeforeKey + std::string(column);
  const std::uint32_t first_id = json.has_null ? 1 : 0;
  for (std::uint32_t place = 0; place < json.strings.size(); ++place) {
    if (place + kPrefetchDistance < json.strings.size()) {
      __builtin_prefetch(json.strings[place + kPrefetchDistance].data());
    }
    collector.add(name, first_id + place, Nested(json.strings[place]));
  }

  PathColumns paths;
  for (const Leaves& leaves : collector.take()) {
    paths.columns.push_back(encode_column(leaves.name, rows_of(leaves, json), indexed));
  }
  paths.are_all = collector.has_all();
  return paths;
}

}  // namespace ogham
