#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace ogham {

/// Cuts what arrives on a descriptor into batches of whole lines. It never waits for a batch to
/// fill: batches are large only when lines come faster than they are taken.
class LineBatches {
 public:
  /// Once `stopped` is true nothing more is read.
  LineBatches(int descriptor, std::function<bool()> stopped);

  /// Waits for at least one line. Empty at the end. A last line needs no line break, unless reading
  /// was stopped.
  std::string next();

  /// At the end: the start of a line that was cut off by stopping.
  std::size_t unfinished_bytes() const { return pending_.size(); }

 private:
  /// False if nothing came in that time.
  bool read_more(int patience_millis);

  int descriptor_;
  std::function<bool()> stopped_;
  std::string pending_;
  std::size_t whole_bytes_ = 0;  // Of the lines in `pending_` that have ended.
  bool ended_ = false;
};

}  // namespace ogham
