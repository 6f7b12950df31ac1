#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "formats/record_block.h"

namespace ogham {

/// Reads the commonest kind of JSON record several times as fast as a general parser: an object of
/// scalars, with no escapes in its strings. It builds no tree, copies no text, and expects the keys
/// of the record before. For one thread.
class FlatJsonScanner {
 public:
  /// `name` and any text of `value` point into a record.
  struct Member {
    std::string_view name;
    Cell value;
  };

  /// False for any other record, valid or not. The record must be followed by
  /// RecordParser::kPaddingBytes, and must outlive the scanner.
  bool scan(std::string_view record);

  /// Of the record that was scanned last, if that succeeded.
  std::span<const Member> members() const { return std::span(members_).first(count_); }
  /// How many of the first members have the names that they had in the record before.
  std::size_t familiar_members() const { return familiar_; }

 private:
  std::vector<Member> members_;
  std::size_t count_ = 0;
  std::size_t familiar_ = 0;
};

}  // namespace ogham
