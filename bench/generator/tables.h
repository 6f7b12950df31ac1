#pragma once

#include <cstdint>
#include <cstdio>

// Each writes one table as JSON lines, in the order in which Ogham stores its rows.
// docs/benchmarks.md describes the values.

namespace ogham::bench {

void write_lineorder(std::uint64_t rows, std::FILE* out);
void write_events(std::uint64_t rows, std::FILE* out);
void write_campaigns(std::uint64_t rows, std::FILE* out);
/// Its lines belong to the orders of a table with a quarter as many rows.
void write_lineitem(std::uint64_t rows, std::FILE* out);
void write_orders(std::uint64_t rows, std::FILE* out);

}  // namespace ogham::bench
