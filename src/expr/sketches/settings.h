#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "expr/conversion.h"
#include "expr/expr.h"
#include "expr/sketches/hll.h"

// The constant arguments of sketch functions. Each of these throws kInvalidInput, naming the
// setting, unless the expression is a constant that suits it.

namespace ogham {

std::int64_t whole_setting(const Expr& given, std::string_view name, std::int64_t least,
                           std::int64_t most);
double number_setting(const Expr& given, std::string_view name);
/// The place among `choices` of the text, in any case.
std::size_t choice_setting(const Expr& given, std::string_view name,
                           std::initializer_list<std::string_view> choices);

/// An empty sketch as lgK and tgtHllType say.
Hll hll_of_settings(const Expr& lg_k, const Expr& width);
std::size_t theta_size_setting(const Expr& given);
std::uint16_t quantiles_k_setting(const Expr& given);

}  // namespace ogham
