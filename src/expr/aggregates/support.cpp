#include "expr/aggregates/support.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "vector/explode.h"
#include "vector/kernels.h"

namespace ogham {

Expr& single_argument(AggregateCall& call) {
  if (call.args.size() == 1) return call.args[0];
  std::string name = call.function;
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  fail(ErrorKind::kInvalidInput, "{} takes 1 argument but was given {}.", name, call.args.size());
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
