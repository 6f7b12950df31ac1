#include "ingest/formula.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include <boost/json/value.hpp>

#include "base/error.h"
#include "expr/evaluator.h"
#include "formats/cell_values.h"
#include "formats/json_field.h"
#include "formats/nested_cells.h"
#include "ingest/row_order.h"
#include "native/expression.h"
#include "native/filter.h"
#include "vector/nested_vectors.h"

namespace ogham {
namespace {

/// Rows in which each field has one type.
struct Alike {
  std::vector<Type> types;
  std::vector<std::uint32_t> places;
};

Cell cell_at(const Vector& flat, std::size_t row, RecordBlock& block) {
  if (is_null_at(flat, row)) return {};
  const Type type = flat.type();
  if (type.storage() == Storage::kLong) return Cell::of_integer(flat.values<std::int64_t>()[row]);
  if (type.storage() == Storage::kDouble) return Cell::of_real(flat.values<double>()[row]);
  const std::string_view bytes = flat.values<std::string_view>()[row];
  return type.is_nested() ? unpack_cell(Nested(bytes), block)
                          : Cell::of_text(block.heap->add(bytes));
}

}  // namespace

class Formula::Evaluation {
 public:
  Evaluation(const Formula& formula, const BlockRows& input, const Take& take,
             const OnError& on_error)
      : formula_(formula), input_(input), take_(take), on_error_(on_error) {
    for (const std::string& field : formula.fields_)
      columns_.push_back(input.block.find_column(field));
  }

  void run() const {
    std::vector<Alike> groups = {{.places = consecutive_rows(0, input_.rows.size())}};
    for (const CellColumn* column : columns_) groups = split(groups, column);
    for (const Alike& group : groups) {
      try {
        const Evaluator evaluator(bind(group.types));
        evaluate(evaluator, read(group), group.places);
      } catch (const Error& error) {
        for (const std::uint32_t place : group.places) on_error_(place, error.what());
      }
    }
  }

 private:
  std::vector<Alike> split(std::span<const Alike> groups, const CellColumn* column) const {
    std::vector<Alike> parts;
    for (const Alike& group : groups) {
      const auto first = std::ssize(parts);
      for (const std::uint32_t place : group.places) {
        const Type type = column == nullptr
                              ? kNullType
                              : type_of(column->cells[input_.rows[place]], input_.block);
        auto part = std::find_if(parts.begin() + first, parts.end(),
                                 [type](const Alike& other) { return other.types.back() == type; });
        if (part == parts.end()) {
          part = parts.insert(part, {.types = group.types});
          part->types.push_back(type);
        }
        part->places.push_back(place);
      }
    }
    return parts;
  }

  bool is_multi_value(std::size_t field, Type type) const {
    return type.is_array() && formula_.multi_value_fields_.contains(formula_.fields_[field]);
  }

  /// The columns are the fields, and then the time.
  Expr bind(std::span<const Type> types) const {
    const std::vector<std::string>& fields = formula_.fields_;
    const auto column = [&](std::string_view name) {
      if (name == kTimeColumn) return make_column(fields.size(), kTimestampType);
      const std::size_t field = std::ranges::find(fields, name) - fields.begin();
      if (field == fields.size() || types[field] == kNullType) return make_literal({}, kNullType);
      return make_column(field, is_multi_value(field, types[field]) ? kStringType : types[field]);
    };
    return formula_.bind_({.column = column, .look_up = formula_.look_up_});
  }

  Batch read(const Alike& group) const {
    std::vector<std::uint32_t> rows;
    Vector times = Vector::flat(kTimestampType, group.places.size());
    for (const std::uint32_t place : group.places) {
      times.mutable_values<Millis>()[rows.size()] = input_.times[place];
      rows.push_back(input_.rows[place]);
    }
    Batch batch = {.rows = rows.size()};
    for (std::size_t field = 0; field < columns_.size(); ++field) {
      const Type type = group.types[field];
      const CellColumn* column = type == kNullType ? nullptr : columns_[field];
      batch.columns.push_back(
          is_multi_value(field, type)
              ? read_strings(input_.block, column, Rows::list(rows), ListOrder::kAsGiven)
              : read_values(input_.block, column, Rows::list(rows), type));
    }
    batch.columns.push_back(std::move(times));
    return batch;
  }

  /// Halves the rows until those at fault stand alone.
  void evaluate(const Evaluator& evaluator, const Batch& batch, Places places) const {
    try {
      take_(places, evaluator.evaluate(batch));
      return;
    } catch (const Error& error) {
      if (places.size() == 1) {
        on_error_(places[0], error.what());
        return;
      }
    }
    const std::size_t half = places.size() / 2;
    evaluate(evaluator, batch.take(Rows::range(0, half)), places.first(half));
    evaluate(evaluator, batch.take(Rows::range(half, places.size() - half)), places.subspan(half));
  }

  const Formula& formula_;
  const BlockRows& input_;
  const Take& take_;
  const OnError& on_error_;
  std::vector<const CellColumn*> columns_;  // Null for a field that the block lacks.
};

Formula::Formula(Bind bind, const Surroundings& surroundings)
    : bind_(std::move(bind)), look_up_(surroundings.look_up) {
  const auto note = [&](std::string_view name) {
    if (name == kTimeColumn) return make_column(0, kTimestampType);
    if (!std::ranges::contains(fields_, name)) fields_.emplace_back(name);
    if (surroundings.is_multi_value && surroundings.is_multi_value(name))
      multi_value_fields_.emplace(name);
    return make_literal({}, kNullType);
  };
  bind_({.column = note, .look_up = look_up_});
}

Formula Formula::of_expression(const JsonField& given, const Surroundings& surroundings) {
  return given.parsed([&](const std::string& text) {
    const auto bind = [text](const native::Scope& scope) {
      Expr expr = native::bind_expression(text, scope);
      if (expr.type.is_state()) {
        fail(ErrorKind::kUnsupported,
             "An expression cannot yield a {} here. Use a metric of that kind.",
             expr.type.native_name());
      }
      return expr;
    };
    return Formula(bind, {.look_up = surroundings.look_up});
  });
}

Formula Formula::of_filter(const JsonField& given, const Surroundings& surroundings) {
  // Bound where it stands first, so that errors give its path.
  native::bind_filter(given,
                      {.column = [](std::string_view) { return make_literal({}, kNullType); },
                       .look_up = surroundings.look_up});
  const auto copy =
      std::make_shared<const boost::json::value>(parse_json(given.json_text(), "The filter"));
  return Formula(
      [copy](const native::Scope& scope) {
        return native::bind_filter(JsonField(copy.get(), "filter"), scope);
      },
      surroundings);
}

void Formula::evaluate(const BlockRows& input, const Take& take, const OnError& on_error) const {
  if (!input.rows.empty()) Evaluation(*this, input, take, on_error).run();
}

std::vector<Cell> Formula::cells(const BlockRows& input, const OnError& on_error) const {
  std::vector<Cell> cells(input.block.rows.size());
  const auto take = [&](Places places, const Vector& results) {
    const Vector flat = results.is_multi_value() ? pack_arrays(results) : results.flatten();
    for (std::size_t i = 0; i < places.size(); ++i)
      cells[input.rows[places[i]]] = cell_at(flat, i, input.block);
  };
  evaluate(input, take, on_error);
  return cells;
}

std::vector<std::uint32_t> Formula::select(const BlockRows& input, const OnError& on_error) const {
  const std::vector<Cell> verdicts = cells(input, on_error);
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < input.rows.size(); ++place) {
    if (verdicts[input.rows[place]].integer() != 0) places.push_back(place);
  }
  return places;
}

}  // namespace ogham
