#include "expr/lookup.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <ranges>

#include <boost/hash2/sha2.hpp>

#include "base/error.h"
#include "base/wire.h"
#include "expr/conversion.h"
#include "expr/function.h"
#include "expr/functions/families.h"
#include "expr/functions/kernel_tools.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

constexpr std::string_view kLookup = "lookup";
constexpr std::string_view kPinnedLookup = "pinned_lookup";  // key, name, digest
constexpr std::string_view kMapLookup = "map_lookup";        // key, the rows as bytes

/// The lookups that are alive in this process, by digest.
struct Living {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const Lookup>, std::less<>> lookups;
};

Living& living() {
  static Living all;
  return all;
}

Batch rows_of(LookupEntries entries) {
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, {}, &LookupEntries::value_type::first);
  const auto repeats = std::ranges::unique(entries, {}, &LookupEntries::value_type::first);
  entries.erase(repeats.begin(), repeats.end());

  VectorBuilder keys(kStringType);
  VectorBuilder values(kStringType);
  for (const auto& [key, value] : entries) {
    keys.append(std::string_view(key));
    value ? values.append(std::string_view(*value)) : values.append_null();
  }
  return {.columns = {keys.finish(), values.finish()}, .rows = entries.size()};
}

// Users choose the contents, so the hash must resist collisions by design.
std::string digest_of(const Batch& rows) {
  boost::hash2::sha2_512_256 hash;
  for (const Vector& column : rows.columns) {
    for (const auto [row, text] : std::views::enumerate(column.values<std::string_view>())) {
      const std::int64_t size = is_null_at(column, row) ? -1 : std::ssize(text);
      hash.update(&size, sizeof size);
      if (size > 0) hash.update(text.data(), text.size());
    }
  }
  return to_string(hash.result());
}

Kernel kernel_of(std::shared_ptr<const Lookup> lookup) {
  return [lookup = std::move(lookup)](std::span<const Vector> args, std::size_t /*rows*/) {
    return lookup->apply(args[0]);
  };
}

Kernel make_pinned_kernel(const Expr& call) {
  std::shared_ptr<const Lookup> lookup = Lookup::find(std::get<std::string>(call.args[2].value));
  ensure(lookup != nullptr, "a lookup is used after it was let go");
  return kernel_of(std::move(lookup));
}

Kernel make_map_kernel(const Expr& call) {
  return kernel_of(Lookup::make(deserialise<Batch>(std::get<std::string>(call.args[1].value))));
}

Kernel refuse_unpinned(const Expr& /*call*/) {
  fail(ErrorKind::kUnsupported, "Lookups cannot be used here.");
}

Expr as_text(Expr expr) {
  return convert(std::move(expr), kStringType, {});
}

}  // namespace

Lookup::Lookup(Batch rows, std::string digest)
    : rows_(std::move(rows)), digest_(std::move(digest)) {
  std::vector<std::uint32_t> numbers(rows_.rows);
  keys_.intern(rows_.columns[0].values<std::string_view>(), numbers);
  ensure(keys_.strings().size() == rows_.rows, "the keys of a lookup repeat");

  const Vector& values = rows_.columns[1];
  values_ = Vector::flat(kStringType, rows_.rows + 1);
  values_.retain_strings_of(values);
  std::ranges::copy(values.values<std::string_view>(),
                    values_.mutable_values<std::string_view>().begin());
  std::ranges::copy(values.nulls(), values_.mutable_nulls().begin());
  values_.mutable_values<std::string_view>().back() = {};
  values_.mutable_nulls().back() = 1;
  memory_bytes_ = rows_.memory_bytes() + keys_.memory_bytes();
}

std::shared_ptr<const Lookup> Lookup::make(LookupEntries entries) {
  return make(rows_of(std::move(entries)));
}

std::shared_ptr<const Lookup> Lookup::make(Batch rows) {
  const auto is_text = [](const Vector& column) {
    return column.type() == kStringType && !column.is_multi_value();
  };
  if (rows.columns.size() != 2 || !std::ranges::all_of(rows.columns, is_text)) {
    WireReader::fail_malformed();
  }
  for (Vector& column : rows.columns) column = column.flatten();
  const std::string digest = digest_of(rows);
  if (auto known = find(digest)) return known;

  std::shared_ptr<const Lookup> made(new Lookup(std::move(rows), digest));
  const std::scoped_lock lock(living().mutex);
  std::erase_if(living().lookups, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<const Lookup>& place = living().lookups[digest];
  if (auto rival = place.lock()) return rival;
  place = made;
  return made;
}

std::shared_ptr<const Lookup> Lookup::find(std::string_view digest) {
  const std::scoped_lock lock(living().mutex);
  const auto found = living().lookups.find(digest);
  return found == living().lookups.end() ? nullptr : found->second.lock();
}

Vector Lookup::apply(const Vector& keys) const {
  const Operand<std::string_view> texts(keys);
  const auto missing = static_cast<std::uint32_t>(rows_.rows);
  std::vector<std::uint32_t> found(keys.size(), missing);
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (!is_null_at(keys, row)) found[row] = std::min(keys_.find(texts[row]), missing);
  }
  return values_.take(Rows::list(found));
}

std::shared_ptr<const Lookup> Lookups::get_lookup(std::string_view name) const {
  if (auto lookup = find_lookup(name)) return lookup;
  fail(
      ErrorKind::kInvalidInput,
      "There is no lookup \"{}\". Post one to /druid/coordinator/v1/lookups/config/__default/NAME.",
      name);
}

Expr apply_lookup(const Lookups& lookups, std::string_view name, Expr key) {
  Expr digest = make_text(lookups.get_lookup(name)->digest());
  return fold(make_call(kPinnedLookup, kStringType,
                        arguments(as_text(std::move(key)), make_text(name), std::move(digest))));
}

Expr apply_map(LookupEntries entries, Expr key) {
  return fold(make_call(
      kMapLookup, kStringType,
      arguments(as_text(std::move(key)), make_text(serialise(rows_of(std::move(entries)))))));
}

Expr resolve_lookup(const Lookups& lookups, std::vector<Expr> args) {
  args = resolve_call(kLookup, std::move(args)).args;
  Expr found = apply_lookup(lookups, std::get<std::string>(args[1].value), std::move(args[0]));
  if (args[2].is_literal() && is_null(args[2].value)) return found;
  return resolve_call(functions::kCoalesce,
                      arguments(std::move(found), as_text(std::move(args[2]))));
}

void add_lookup_functions(FunctionRegistry& registry) {
  const auto of_text = [](Kernel (*make_kernel)(const Expr&)) {
    return std::vector<Overload>{
        {.parameters = {kStringType}, .result = kStringType, .make_kernel = make_kernel}};
  };
  // This entry checks the arguments. resolve_lookup then puts a pinned call in its place.
  registry.add({.name = kLookup,
                .doc = "The value for x in the lookup of that name, or else the default.",
                .parameters = {{.name = "x"},
                               {.name = "name", .kind = Parameter::Kind::kSetting},
                               {.name = "default", .fallback = Value()}},
                .overloads = of_text(refuse_unpinned),
                .resolve =
                    [](std::vector<Expr> args, const TimeZone& /*zone*/) {
                      return make_call(kLookup, kStringType, std::move(args));
                    },
                .sql = {"LOOKUP"}});
  registry.add({.name = kPinnedLookup, .overloads = of_text(make_pinned_kernel)});
  registry.add({.name = kMapLookup, .overloads = of_text(make_map_kernel)});
}

}  // namespace ogham
