#include "expr/aggregates/distinct.h"

#include <utility>

#include "expr/aggregates/value_sets.h"
#include "vector/explode.h"

namespace ogham {
namespace {

class Distinct final : public Accumulator {
 public:
  explicit Distinct(AggregateCall call) : plain_call_(std::move(call)) {
    plain_call_.distinct = false;
  }

  void resize(std::size_t groups) override { groups_ = groups; }

  void update(GroupIds groups, std::span<const Vector> args) override {
    std::vector<std::uint32_t> storage;
    const bool is_list = args[0].shape() == Vector::Shape::kList;
    if (is_list) groups = groups.take(rows_of_elements(args[0]), storage);
    const Vector& values = is_list ? args[0].elements() : args[0];
    if (values.size() == 0) return;
    if (!sets_ || !sets_->suits(values, groups_)) rehouse_for(values);
    sets_->add(groups, values);
  }

  std::vector<Vector> states(Rows groups) override { return {arrays(groups)}; }
  void merge(GroupIds groups, std::span<const Vector> states) override { update(groups, states); }
  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    if (plain_call_.function == "count") return counts(groups);
    const Vector members = arrays(groups);
    const std::unique_ptr<Accumulator> plain = make_accumulator(plain_call_);
    plain->resize(groups.size());
    plain->update(GroupIds::each(rows_of_elements(members)), std::span(&members.elements(), 1));
    return plain->finish(Rows::range(0, groups.size()));
  }

  std::size_t memory_bytes() const override { return sets_ ? sets_->memory_bytes() : 0; }

 private:
  Type value_type() const { return plain_call_.args[0].type; }

  /// Moves the sets to a way of holding them that takes `values` too.
  void rehouse_for(const Vector& values) {
    if (!sets_) {
      sets_ = make_value_sets(values, groups_);
      return;
    }
    const Vector held = arrays(Rows::range(0, groups_));
    sets_ = held.elements().dictionary() == values.dictionary()
                ? make_value_sets(values, groups_)
                : make_general_value_sets(value_type());
    sets_->add(GroupIds::each(rows_of_elements(held)), held.elements());
  }

  Vector counts(Rows groups) {
    Vector result = Vector::flat(kLongType, groups.size());
    for (std::size_t i = 0; i < groups.size(); ++i) {
      result.mutable_values<std::int64_t>()[i] =
          sets_ ? static_cast<std::int64_t>(sets_->count(groups[i])) : 0;
    }
    return result;
  }

  Vector arrays(Rows groups) {
    const Vector sizes = counts(groups);
    std::vector<std::uint32_t> offsets = {0};
    for (const std::int64_t size : sizes.values<std::int64_t>()) {
      offsets.push_back(offsets.back() + static_cast<std::uint32_t>(size));
    }
    return Vector::list(value_type().array(), offsets,
                        sets_ ? sets_->members(groups) : Vector::flat(value_type(), 0));
  }

  AggregateCall plain_call_;
  std::size_t groups_ = 0;
  std::unique_ptr<ValueSets> sets_;  // Null until the first value shows which way suits.
};

}  // namespace

std::unique_ptr<Accumulator> make_distinct_accumulator(const AggregateCall& call) {
  return std::make_unique<Distinct>(call);
}

}  // namespace ogham
