#include "formats/json_selector.h"

#include <algorithm>
#include <cmath>
#include <compare>

namespace ogham {
namespace {

using Values = std::vector<Nested>;

Values children_of(Nested value) {
  if (!value.is_object()) return value.items();
  Values children;
  for (const Nested::Member& member : value.members()) children.emplace_back(member.value);
  return children;
}

std::optional<double> number_in(Nested value) {
  if (value.kind() == Nested::Kind::kLong) return static_cast<double>(value.as_long());
  if (value.kind() == Nested::Kind::kDouble) return value.as_double();
  return std::nullopt;
}

std::partial_ordering compare(Nested a, Nested b) {
  if (a.kind() == b.kind()) return a.bytes() <=> b.bytes();
  const std::optional<double> left = number_in(a);
  const std::optional<double> right = number_in(b);
  return left && right ? *left <=> *right : std::partial_ordering::unordered;
}

bool passes(Nested value, const JsonSelector::Test& test) {
  const Nested found = test.path.find_in(value);
  if (test.comparison.empty()) return !found.is_null();
  const std::partial_ordering order = compare(found, Nested(test.constant));
  if (test.comparison == "!=") return !std::is_eq(order);
  return (std::is_eq(order) && test.comparison.contains('=')) ||
         (std::is_lt(order) && test.comparison.contains('<')) ||
         (std::is_gt(order) && test.comparison.contains('>'));
}

void follow(const JsonPath& path, Nested value, Values& found) {
  if (const Nested end = path.find_in(value); !end.is_null()) found.push_back(end);
}

void follow(JsonSelector::All /*all*/, Nested value, Values& found) {
  found.append_range(children_of(value));
}

void follow(JsonSelector::Descendants step, Nested value, Values& found) {
  found.push_back(value);
  for (const Nested child : children_of(value)) follow(step, child, found);
}

void follow(const JsonSelector::Slice& slice, Nested value, Values& found) {
  if (!value.is_array()) return;
  const Values items = value.items();
  const auto size = static_cast<std::int64_t>(items.size());
  const auto place = [size](std::int64_t bound) {
    return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
  };
  for (auto i = place(slice.first.value_or(0)); i < place(slice.end.value_or(size)); ++i)
    found.push_back(items[i]);
}

void follow(const JsonSelector::Test& test, Nested value, Values& found) {
  for (const Nested item : value.is_array() ? value.items() : Values{value}) {
    if (passes(item, test)) found.push_back(item);
  }
}

/// Of at least one number.
double summarise(std::string_view function, std::span<const double> numbers) {
  if (function == "min") return std::ranges::min(numbers);
  if (function == "max") return std::ranges::max(numbers);
  const double sum = std::ranges::fold_left(numbers, 0.0, std::plus());
  if (function == "sum") return sum;
  const auto count = static_cast<double>(numbers.size());
  const double mean = sum / count;
  if (function == "avg") return mean;
  double squares = 0;
  for (const double number : numbers) squares += (number - mean) * (number - mean);
  return std::sqrt(squares / count);
}

void apply(std::string_view function, const Values& values, NestedWriter& writer) {
  if (function == "length") {
    writer.add(static_cast<std::int64_t>(values.size()));
    return;
  }
  std::vector<double> numbers;
  for (const Nested value : values) {
    if (const std::optional<double> number = number_in(value)) numbers.push_back(*number);
  }
  if (numbers.empty()) {
    writer.add_null();
  } else {
    writer.add(summarise(function, numbers));
  }
}

}  // namespace

std::string JsonSelector::select(Nested value) const {
  if (is_plain()) return std::string(value.bytes());
  Values found = steps.empty() ? children_of(value) : Values{value};
  for (const Step& step : steps) {
    Values next;
    for (const Nested each : found)
      std::visit([&](const auto& kind) { follow(kind, each, next); }, step);
    found = std::move(next);
  }

  std::string result;
  NestedWriter writer(result);
  if (function.empty()) {
    writer.begin_array();
    for (const Nested each : found) writer.add(each);
    writer.end();
  } else if (steps.empty() && !value.is_array() && !value.is_object()) {
    writer.add_null();
  } else {
    apply(function, found, writer);
  }
  return result;
}

}  // namespace ogham
