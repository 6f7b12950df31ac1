#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "expr/aggregate.h"
#include "expr/aggregates/support.h"
#include "vector/vector_builder.h"

namespace ogham {

/// A sketch for each group. Of the call's first `inputs` arguments, those that are sketches are
/// merged, and the others are `Input`s to add.
template <typename Sketch, typename Input>
class SketchAccumulator final : public Accumulator {
 public:
  struct Recipe {
    Type result;
    std::size_t inputs = 1;
    std::function<Sketch()> start;
    std::function<Value(Sketch&)> finish;
  };

  explicit SketchAccumulator(Recipe recipe) : recipe_(std::move(recipe)) {}

  void resize(std::size_t groups) override {
    while (sketches_.size() < groups) sketches_.push_back(recipe_.start());
  }

  void update(GroupIds groups, std::span<const Vector> args) override {
    for (const Vector& arg : args.first(recipe_.inputs)) {
      if (arg.type().is_state()) {
        merge(groups, {&arg, 1});
      } else {
        add(PresentValues(groups, arg));
      }
    }
  }

  std::vector<Vector> states(Rows groups) override {
    VectorBuilder states(kStringType);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      states.append(std::string_view(sketches_[groups[i]].state()));
    }
    return {states.finish()};
  }

  void merge(GroupIds groups, std::span<const Vector> states) override {
    const PresentValues present(groups, states[0]);
    const std::span<const std::string_view> others = present.values<std::string_view>();
    for (std::size_t row = 0; row < others.size(); ++row) {
      change(sketches_[present.groups()[row]], [&](Sketch& sketch) { sketch.merge(others[row]); });
    }
  }

  std::size_t state_columns() const override { return 1; }

  Vector finish(Rows groups) override {
    VectorBuilder results(recipe_.result);
    for (std::size_t i = 0; i < groups.size(); ++i) {
      results.append_value(recipe_.finish(sketches_[groups[i]]));
    }
    return results.finish();
  }

  std::size_t memory_bytes() const override {
    return (sketches_.capacity() * sizeof(Sketch)) + held_bytes_;
  }

 private:
  /// Measures whichever are fewer, the rows' sketches or all of them.
  void add(const PresentValues& present) {
    const GroupIds groups = present.groups();
    const std::span<const Input> values = present.values<Input>();
    if (groups.ids.empty() && !values.empty()) {
      change(sketches_[groups.only], [&](Sketch& sketch) {
        for (const Input& value : values) sketch.add(value);
      });
      return;
    }
    if (sketches_.size() > values.size()) {
      for (std::size_t row = 0; row < values.size(); ++row) {
        change(sketches_[groups[row]], [&](Sketch& sketch) { sketch.add(values[row]); });
      }
      return;
    }
    for (std::size_t row = 0; row < values.size(); ++row) sketches_[groups[row]].add(values[row]);
    held_bytes_ = 0;
    for (const Sketch& sketch : sketches_) held_bytes_ += sketch.memory_bytes();
  }

  template <typename Change>
  void change(Sketch& sketch, const Change& apply) {
    held_bytes_ -= std::min(held_bytes_, sketch.memory_bytes());
    apply(sketch);
    held_bytes_ += sketch.memory_bytes();
  }

  Recipe recipe_;
  std::vector<Sketch> sketches_;
  std::size_t held_bytes_ = 0;
};

}  // namespace ogham
