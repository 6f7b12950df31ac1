#include <set>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/text_cursor.h"
#include "expr/aggregates/families.h"
#include "expr/aggregates/support.h"
#include "expr/conversion.h"
#include "expr/functions/kernel_tools.h"
#include "vector/explode.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

/// Keeps each group's texts in a vector or, for DISTINCT, a set. Its state is an array of them.
template <typename Texts>
class JoinedTexts final : public Accumulator {
 public:
  explicit JoinedTexts(std::string separator) : separator_(std::move(separator)) {}

  void resize(std::size_t groups) override { texts_.resize(groups); }

  void update(GroupIds groups, std::span<const Vector> args) override {
    constexpr std::size_t kBytesPerText = 64;
    const PresentValues present(groups, args[0]);
    const std::span<const std::string_view> values = present.values<std::string_view>();
    for (std::size_t row = 0; row < values.size(); ++row) {
      Texts& texts = texts_[present.groups()[row]];
      const std::size_t before = texts.size();
      texts.insert(texts.end(), std::string(values[row]));
      if (texts.size() > before) text_bytes_ += kBytesPerText + values[row].size();
    }
  }

  std::vector<Vector> states(Rows groups) override {
    VectorBuilder elements(kStringType);
    std::vector<std::uint32_t> offsets = {0};
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (const std::string_view text : texts_[groups[i]]) elements.append(text);
      offsets.push_back(elements.size());
    }
    return {Vector::list(kStringType.array(), offsets, elements.finish())};
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    std::vector<std::uint32_t> storage;
    update(groups.take(rows_of_elements(states[0]), storage), {&states[0].elements(), 1});
  }

  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    VectorBuilder result(kStringType);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const Texts& texts = texts_[groups[i]];
      if (texts.empty()) {
        result.append_null();
      } else {
        result.append(std::string_view(join(texts)));
      }
    }
    return result.finish();
  }

  std::size_t memory_bytes() const override {
    return (texts_.capacity() * sizeof(Texts)) + text_bytes_;
  }

 private:
  std::string join(const Texts& texts) const {
    std::string joined;
    std::string_view before;
    for (const std::string& text : texts) {
      joined.append(std::exchange(before, separator_)).append(text);
      check_text_size(static_cast<double>(joined.size()));
    }
    return joined;
  }

  std::string separator_;
  std::vector<Texts> texts_;
  std::size_t text_bytes_ = 0;
};

// The arguments become the text, the separator, and whether to leave out repeats.
void resolve_string_agg(AggregateCall& call) {
  drop_buffer_settings(call, 2);
  if (call.args.size() == 1) call.args.push_back(make_text(""));
  if (call.args.size() != 2 || !std::holds_alternative<std::string>(call.args[1].value)) {
    fail(ErrorKind::kInvalidInput, "{} takes a value, and perhaps a separator in single quotes.",
         ascii_upper(call.function));
  }
  // Druid writes the values as it holds them here: times as milliseconds, and FLOATs as DOUBLEs.
  Expr& value = call.args[0];
  if (is_time(value.type)) value = convert(std::move(value), kLongType, {});
  if (value.type == kFloatType) value = convert(std::move(value), kDoubleType, {});
  value = convert(std::move(value), kStringType, {});
  call.args.push_back(make_boolean(std::exchange(call.distinct, false)));
  call.type = kStringType;
}

std::unique_ptr<Accumulator> make_string_agg(const AggregateCall& call) {
  const auto& separator = std::get<std::string>(call.args[1].value);
  if (call.args[2] == make_boolean(true)) {
    return std::make_unique<JoinedTexts<std::set<std::string>>>(separator);
  }
  return std::make_unique<JoinedTexts<std::vector<std::string>>>(separator);
}

}  // namespace

std::vector<AggregateFunction> string_aggregates() {
  return {{.name = "string_agg",
           .doc = "The values as text, with any second argument between them. They come in no "
                  "fixed order, or sorted with DISTINCT.",
           .resolve = resolve_string_agg,
           .make = make_string_agg},
          {.name = "listagg",
           .doc = "The same as STRING_AGG.",
           .resolve = resolve_string_agg,
           .make = make_string_agg}};
}

}  // namespace ogham
