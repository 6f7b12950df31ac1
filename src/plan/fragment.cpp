#include "plan/fragment.h"

#include <algorithm>

namespace ogham {
namespace {

void add_names(const std::vector<std::string>& more, std::vector<std::string>& names) {
  for (const std::string& name : more) {
    if (!std::ranges::contains(names, name)) names.push_back(name);
  }
}

}  // namespace

void FragmentStats::add(const FragmentStats& other) {
  segments_scanned += other.segments_scanned;
  segments_ruled_out += other.segments_ruled_out;
  rows_in_intervals += other.rows_in_intervals;
  rows_matched += other.rows_matched;
  partial_groups += other.partial_groups;
  add_names(other.indexed_columns, indexed_columns);
  add_names(other.scanned_columns, scanned_columns);
  filter_nanos += other.filter_nanos;
  read_nanos += other.read_nanos;
  output_nanos += other.output_nanos;
  merge_nanos += other.merge_nanos;
}

}  // namespace ogham
