#include "exec/scan/derived_dictionary.h"

#include <utility>

#include "base/error.h"

namespace ogham {
namespace {

constexpr std::size_t kComputedEntriesMax = std::size_t{1} << 19;

class LazyDictionary final : public Dictionary {
 public:
  LazyDictionary(std::shared_ptr<const Dictionary> source, ColumnFunction function)
      : source_(std::move(source)), function_(std::move(function)) {}

  Type type() const override { return function_.type; }
  std::size_t size() const override { return source_->size(); }
  bool has_distinct_entries() const override { return false; }
  Vector decode(Rows ids) const override { return function_.apply(source_->decode(ids)); }

 private:
  std::shared_ptr<const Dictionary> source_;
  ColumnFunction function_;
};

}  // namespace

Vector ColumnFunction::apply(Vector values) const {
  Batch input = {.columns = std::vector<Vector>(column + 1), .rows = values.size()};
  input.columns[column] = std::move(values);
  return evaluator.evaluate(input).flatten();
}

std::optional<Vector> ColumnFunction::try_apply(Vector values) const {
  try {
    return apply(std::move(values));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kInternal) throw;
    return std::nullopt;
  }
}

std::shared_ptr<const Dictionary> derive_dictionary(std::shared_ptr<const Dictionary> source,
                                                    const ColumnFunction& function,
                                                    std::uint64_t expected_rows) {
  if (source->size() <= expected_rows && source->size() <= kComputedEntriesMax) {
    std::optional<Vector> entries =
        function.try_apply(source->decode(Rows::range(0, source->size())));
    if (entries) return make_dictionary(std::move(*entries));
  }
  return std::make_shared<const LazyDictionary>(std::move(source), function);
}

}  // namespace ogham
