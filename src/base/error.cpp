#include "base/error.h"

#include <fmt/format.h>

namespace ogham {

void throw_formatted(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

void fail_internal(std::string_view what, std::source_location where) {
  fail(ErrorKind::kInternal, "Internal error in {}: {}. Please report this as a bug.",
       where.function_name(), what);
}

}  // namespace ogham
