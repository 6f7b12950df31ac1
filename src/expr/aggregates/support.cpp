#include "expr/aggregates/support.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "vector/explode.h"
#include "vector/kernels.h"

namespace ogham {

void expect_arguments(const AggregateCall& call, std::size_t least, std::size_t most) {
  if (least <= call.args.size() && call.args.size() <= most) return;
  fail(ErrorKind::kInvalidInput, "{} takes {}{} argument{} but was given {}.",
       ascii_upper(call.function), least < most ? fmt::format("{} to ", least) : "", most,
       most == 1 ? "" : "s", call.args.size());
}

Expr& single_argument(AggregateCall& call) {
  expect_arguments(call, 1, 1);
  return call.args[0];
}

void drop_buffer_settings(AggregateCall& call, std::size_t arguments) {
  while (call.args.size() > arguments && call.args.back().is_literal()) call.args.pop_back();
}

PresentValues::PresentValues(GroupIds groups, const Vector& argument)
    : groups_(groups), values_(argument.flatten()) {
  if (values_.is_multi_value()) {
    groups_ = groups_.take(rows_of_elements(values_), group_storage_);
    values_ = Vector(values_.elements());
  }
  if (values_.nulls().empty()) return;
  std::vector<std::uint32_t> present = list_flags(values_.nulls(), 0);
  values_ = values_.take(Rows::list(present));
  groups_ = groups_.take(std::move(present), group_storage_);
}

}  // namespace ogham
