#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "formats/record_block.h"

namespace ogham {

/// How much a column's name suggests that it holds each row's time, from 0 for not at all.
int time_name_score(std::string_view name);
/// The score of a name such as "timestamp" or "date".
constexpr int kPlainTimeName = 3;

/// The well-known ways of writing a time that one column's values fit.
class TimeGuesses {
 public:
  struct Guess {
    std::string format;  // For TimeFormat.
    std::uint64_t count = 0;
    Interval span;
    /// Set if the values do not settle the order of day, month and year: another reading of them.
    std::optional<std::string> rival;
  };

  /// Bare numbers count only if the name suggests a time.
  void add(std::string_view name, std::span<const Cell> cells);
  /// For cells that their file says are times.
  void add_typed(std::span<const Cell> cells);
  void merge(const TimeGuesses& other);

  /// The format that fits most of the column's `values`, if any fits one.
  std::optional<Guess> best(std::uint64_t values) const;

 private:
  struct Fit {
    std::uint64_t count = 0;
    Interval span = {.start = kEternity.end, .end = kEternity.start};

    void merge(const Fit& other);
  };

  /// Whether any cell fits.
  bool try_candidate(std::size_t number, std::span<const Cell> probes, std::span<const Cell> cells);

  std::map<std::size_t, Fit> fits_;  // By the number of the candidate.
};

}  // namespace ogham
