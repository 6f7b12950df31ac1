#include "base/time_pattern.h"
#include "base/time_text.h"
#include "target.h"

namespace ogham {

std::vector<std::string> sample_inputs() {
  return {"2024-02-29T23:59:59.999-08:00", "2024-01-31/P1Y2M3W4DT5H6M7.8S",
          "yyyy-MM-dd'T'HH:mm:ss.SSSZ\n2024-02-29T23:59:59.999+0100",
          "EEE, d MMMM yy h:mm a ZZZ\nThu, 29 February 24 1:05 PM Europe/Dublin",
          "xxxx-ww-e DDD\n2024-09-4 060"};
}

/// A pattern and a time on two lines, or else ISO 8601.
void consume(std::string_view input) {
  if (const std::size_t end = input.find('\n'); end != std::string_view::npos) {
    const TimePattern pattern(input.substr(0, end));
    pattern.format(pattern.parse(input.substr(end + 1)).value_or(0));
  } else if (const std::optional<Millis> time = parse_iso_time(input)) {
    format_iso_time(*time);
  } else {
    format_interval(parse_interval(input));
  }
}

}  // namespace ogham
