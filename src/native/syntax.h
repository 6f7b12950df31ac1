#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expr.h"

namespace ogham::native {

/// An expression of Druid's native language as it was written, before its names mean anything.
struct Term {
  enum class Kind : std::uint8_t {
    kLiteral,  // `literal`.
    kName,     // A column or a lambda's parameter called `name`.
    kCall,     // The function or operator `name`, in lower case, of `args`.
    kLambda,   // Its parameters as names, then its body.
  };

  Kind kind = Kind::kLiteral;
  std::string name;
  Expr literal;
  std::vector<Term> args;
  int height = 1;
};

/// Throws kInvalidInput, or kResourceLimit if the expression nests too deeply.
Term parse_expression(std::string_view text);

}  // namespace ogham::native
