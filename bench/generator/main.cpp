#include <cstdio>
#include <exception>
#include <span>
#include <string_view>

#include "base/file.h"
#include "base/number_text.h"
#include "tables.h"

namespace {

bool write_table(std::string_view table, std::uint64_t rows) {
  if (table == "lineorder") {
    ogham::bench::write_lineorder(rows, stdout);
  } else if (table == "events") {
    ogham::bench::write_events(rows, stdout);
  } else if (table == "campaigns") {
    ogham::bench::write_campaigns(rows, stdout);
  } else if (table == "lineitem") {
    ogham::bench::write_lineitem(rows, stdout);
  } else if (table == "orders") {
    ogham::bench::write_orders(rows, stdout);
  } else {
    return false;
  }
  if (std::fflush(stdout) != 0) ogham::fail_io("write", "the rows");
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const std::int64_t rows = argc == 3 ? ogham::parse_long(arguments[2]).value_or(0) : 0;
  if (rows > 0 && write_table(arguments[1], static_cast<std::uint64_t>(rows))) return 0;
  std::fputs("usage: bench_generate lineorder|events|campaigns|lineitem|orders ROWS > FILE\n",
             stderr);
  return 2;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
