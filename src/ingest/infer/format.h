#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input_format.h"

namespace ogham {

/// What a user has said about a file's format. The rest is inferred.
struct FormatHints {
  std::string type;  // As an inputFormat has it, or empty.
  std::string encoding;
  std::string decimal_mark;
  std::string delimiter;
  std::optional<std::size_t> skipped_lines;
  bool has_header = false;
  std::vector<std::string> columns;  // Given for a file without a header.
};

/// How much of the start of a file is enough to go by.
constexpr std::size_t kFormatSampleBytes = 1024 * 1024;

/// The format of a file whose text starts with `sample`, in UTF-8. A file without a header gets the
/// columns column_1, column_2 and so on.
InputFormat infer_format(std::string_view sample, const FormatHints& hints);

/// Gives `format` an alias for each name in the header of `sample` that differs only in case from a
/// `known` one. The other names become known.
void match_header(std::string_view sample, std::set<std::string>& known, DelimitedFormat& format);

}  // namespace ogham
