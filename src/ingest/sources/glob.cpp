#include "ingest/sources/glob.h"

#include <algorithm>
#include <memory>
#include <string>

#include <re2/re2.h>

#include "base/error.h"

namespace ogham {
namespace {

std::string regex_of(std::string_view glob) {
  std::string regex = "(?s)";
  bool in_braces = false;
  while (!glob.empty()) {
    const char first = glob.front();
    std::size_t length = 1;
    if (glob.starts_with("**")) {
      regex += ".*";
      length = 2;
    } else if (first == '*' || first == '?') {
      regex += first == '*' ? "[^/]*" : "[^/]";
    } else if (first == '[') {
      length = std::min(glob.find(']'), glob.size() - 1) + 1;
      regex += glob.starts_with("[!") ? "[^" + std::string(glob.substr(2, length - 2))
                                      : std::string(glob.substr(0, length));
    } else if (first == '{' || (first == '}' && in_braces)) {
      in_braces = first == '{';
      regex += in_braces ? "(?:" : ")";
    } else if (first == ',' && in_braces) {
      regex += '|';
    } else {
      length = first == '\\' && glob.size() > 1 ? 2 : 1;
      regex += RE2::QuoteMeta(glob.substr(length - 1, 1));
    }
    glob.remove_prefix(length);
  }
  return regex;
}

}  // namespace

std::function<bool(std::string_view)> compile_glob(std::string_view glob) {
  const auto regex = std::make_shared<const RE2>(regex_of(glob), RE2::Quiet);
  if (!regex->ok()) fail(ErrorKind::kInvalidInput, "\"{}\" is not a valid glob.", glob);
  return [regex](std::string_view path) { return RE2::FullMatch(path, *regex); };
}

}  // namespace ogham
