#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "base/time_zone.h"

namespace ogham {

/// A Joda-Time pattern, such as "yyyy-MM-dd HH:mm:ss", in English. Immutable.
class TimePattern {
 public:
  /// Throws kInvalidInput naming the letter that it does not know.
  explicit TimePattern(std::string_view pattern);

  /// Text without an offset is in `zone`.
  std::optional<Millis> parse(std::string_view text, const TimeZone& zone = {}) const;
  std::string format(Millis time, const TimeZone& zone = {}) const;

 private:
  struct Parts;
  std::shared_ptr<const Parts> parts_;
};

}  // namespace ogham
