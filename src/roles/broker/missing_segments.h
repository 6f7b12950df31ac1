#pragma once

#include <set>
#include <string>
#include <string_view>

#include "timeline/segment_id.h"

namespace ogham {

/// The segments that a query needs and cannot have. None is ever left out of an answer unless the
/// query allows that and the reply names it. For one thread.
class MissingSegments {
 public:
  explicit MissingSegments(bool allowed) : allowed_(allowed) {}

  bool are_allowed() const { return allowed_; }

  /// Unless that is allowed, throws kUnavailable with their names and `reason`, a sentence.
  void add(const std::set<SegmentId>& ids, std::string_view reason);

  /// The value of X-Druid-Response-Context, or empty if none is missing. No more may go missing
  /// afterwards, since nothing could name them. Throws kUnavailable if they do not all fit.
  std::string close();

 private:
  bool allowed_;
  std::set<SegmentId> ids_;
};

}  // namespace ogham
