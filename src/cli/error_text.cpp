#include "cli/error_text.h"

#include <algorithm>
#include <cstdio>
#include <ranges>
#include <string>

#include <fmt/base.h>

#include "cli/terminal.h"

namespace ogham {
namespace {

/// The first `count` characters of UTF-8 text.
std::string_view first_characters(std::string_view text, int count) {
  const auto* past = std::ranges::find_if(text, [&](char byte) {
    const bool starts_character = (byte & 0xC0) != 0x80;
    return starts_character && count-- == 0;
  });
  return {text.begin(), past};
}

void print_place(std::string_view source, TextPosition position) {
  auto lines = source | std::views::split('\n') | std::views::drop(position.line - 1);
  if (lines.empty()) return;
  std::string line(std::from_range, lines.front());
  std::ranges::replace_if(line, [](char c) { return c == '\t' || c == '\r'; }, ' ');
  const std::size_t indent = display_width(printable(first_characters(line, position.column - 1)));
  fmt::println(stderr, "  {}\n  {:{}}^", printable(line), "", indent);
}

}  // namespace

void print_error(const Error& error, std::string_view source) {
  fmt::println(stderr, "Error: {}", printable(error.what()));
  if (error.position()) print_place(source, *error.position());
}

}  // namespace ogham
