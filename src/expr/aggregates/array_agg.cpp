#include <set>
#include <string>
#include <utility>

#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"
#include "expr/functions/kernel_tools.h"
#include "expr/functions/nested_kernel.h"
#include "vector/nested.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// One group's packed elements, as they come.
struct AllElements {
  std::string bytes;

  /// Returns about how much memory that took.
  std::size_t add(Nested element) {
    bytes += element.bytes();
    return element.bytes().size();
  }
  void write(std::string& out) const { out += bytes; }
};

struct DistinctElements {
  std::set<std::string> elements;

  std::size_t add(Nested element) {
    constexpr std::size_t kBytesPerNode = 64;
    return elements.emplace(element.bytes()).second ? kBytesPerNode + element.bytes().size() : 0;
  }
  void write(std::string& out) const {
    for (const std::string& element : elements) out += element;
  }
};

/// Puts arrays together. Its state is its result.
template <typename Elements>
class JoinedArrays final : public Accumulator {
 public:
  explicit JoinedArrays(Type type) : type_(type) {}

  void resize(std::size_t groups) override { groups_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    const PresentValues present(groups, args[0]);
    const std::span<const std::string_view> arrays = present.values<std::string_view>();
    for (std::size_t row = 0; row < arrays.size(); ++row) {
      std::optional<Elements>& elements = groups_[present.groups()[row]];
      if (!elements) elements.emplace();
      for (const Nested element : Nested(arrays[row])) element_bytes_ += elements->add(element);
    }
  }

  std::vector<Vector> states(Rows groups) override { return {finish(groups)}; }
  void merge(GroupIds groups, std::span<const Vector> states) override { update(groups, states); }
  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    VectorBuilder result(type_);
    std::string bytes;
    NestedWriter writer(bytes);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const std::optional<Elements>& elements = groups_[groups[i]];
      if (!elements) {
        result.append_null();
        continue;
      }
      bytes.clear();
      writer.begin_array();
      elements->write(bytes);
      writer.end();
      check_text_size(static_cast<double>(bytes.size()));
      result.append(std::string_view(bytes));
    }
    return result.finish();
  }

  std::size_t memory_bytes() const override {
    return (groups_.capacity() * sizeof(std::optional<Elements>)) + element_bytes_;
  }

 private:
  Type type_;
  std::vector<std::optional<Elements>> groups_;
  std::size_t element_bytes_ = 0;
};

// The arguments become an array, and whether to leave out repeats.
void resolve_concat_agg(AggregateCall& call) {
  drop_buffer_settings(call, 1);
  Expr& array = single_argument(call);
  array = as_array(std::move(array), {});
  call.type = array.type;
  call.args.push_back(make_boolean(std::exchange(call.distinct, false)));
}

void resolve_array_agg(AggregateCall& call) {
  drop_buffer_settings(call, 1);
  Expr& value = single_argument(call);
  value = value.type == kStringType ? values_or_null(std::move(value))
                                    : resolve_call("array", arguments(std::move(value)));
  resolve_concat_agg(call);
}

std::unique_ptr<Accumulator> make_joined_arrays(const AggregateCall& call) {
  if (call.args[1] == make_boolean(true)) {
    return std::make_unique<JoinedArrays<DistinctElements>>(call.type);
  }
  return std::make_unique<JoinedArrays<AllElements>>(call.type);
}

}  // namespace

std::vector<AggregateFunction> array_aggregates() {
  return {{.name = "array_agg",
           .doc = "The values, NULLs too, as an array. They come in no fixed order, or sorted with "
                  "DISTINCT.",
           .resolve = resolve_array_agg,
           .make = make_joined_arrays},
          {.name = "array_concat_agg",
           .doc = "The elements of the arrays as one array, in the same way.",
           .resolve = resolve_concat_agg,
           .make = make_joined_arrays}};
}

}  // namespace ogham
