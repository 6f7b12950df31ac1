#include "cli/follow.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <thread>
#include <utility>

#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <unistd.h>

#include "base/number_text.h"
#include "base/random_id.h"
#include "base/stopwatch.h"
#include "cli/api_client.h"
#include "cli/ingest_plan.h"
#include "cli/line_batches.h"
#include "cli/task_client.h"
#include "cli/terminal.h"
#include "formats/json_field.h"
#include "roles/push_api.h"

namespace ogham {
namespace {

constexpr Millis kFirstPauseMillis = 50;
constexpr Millis kLongestPauseMillis = kMillisPerSecond;
constexpr Millis kSilenceMillis = 2 * kMillisPerMinute;
constexpr Millis kPatienceOnceStoppedMillis = 3 * kMillisPerSecond;

volatile std::sig_atomic_t stopped = 0;

/// A second one ends the program at once.
void note_stop(int signal) {
  stopped = 1;
  std::signal(signal, SIG_DFL);
}

void say(std::string_view sentence) {
  show_progress("");
  fmt::println(stderr, "{}", printable(sentence));
}

std::string push_path(const FollowOptions& options) {
  std::string path = fmt::format("{}/{}?", kPushPath, escape_url_part(options.datasource));
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) path += fmt::format("{}={}&", name, escape_url_part(value));
  };
  add("timeColumn", options.time_column);
  add("timeFormat", options.time_format);
  path.pop_back();
  return path;
}

/// Throws if the first bytes show that the input cannot be cut into lines of JSON.
void check_start(std::string_view input) {
  if (input.starts_with("\x1F\x8B") || input.starts_with("\x28\xB5\x2F\xFD")) {
    fail(ErrorKind::kInvalidInput, "The input is compressed. Pipe it through zcat or zstdcat.");
  }
  if (input.starts_with("\xFF\xFE") || input.starts_with("\xFE\xFF")) {
    fail(ErrorKind::kInvalidInput,
         "The input is UTF-16. Pipe it through iconv -f utf-16 -t utf-8.");
  }
}

class Follower {
 public:
  explicit Follower(const FollowOptions& options)
      : client_(connect_to(options.url)), path_(push_path(options)) {}

  /// Fails at once for a mistaken --url, for which waiting would not help.
  void check_server() { client_.send({.path = "/status/health"}); }

  void push(std::string lines) {
    if (lines_ == 0) check_start(lines);
    const std::int64_t count = std::ranges::count(lines, '\n');
    const HttpCall call = {
        .method = "POST",
        .path = path_,
        .content_type = "application/x-ndjson",
        .headers = {{.name = "Idempotency-Key", .value = fmt::format("{}:{}", run_, lines_ + 1)}},
        .body = std::move(lines),
        .repeatable = true,
        .silence_timeout = kSilenceMillis};
    const boost::json::value receipt = parse_json(insist(call), "The server's reply");
    take_in(JsonField(&receipt, "reply"));
    lines_ += count;
    show_progress("Pushed " + count_of(stored_, "row"));
  }

  /// Throws if nothing came of the input.
  void print_summary(std::string_view datasource) const {
    show_progress("");
    std::string summary =
        fmt::format("Pushed {} into {}.", count_of(stored_, "row"), printable(datasource));
    if (flawed_ > 0) summary += fmt::format(" Stored with a bad value as NULL: {}.", flawed_);
    if (rejected_ > 0) summary += fmt::format(" Rejected: {}.", rejected_);
    if (thrown_away_ > 0) summary += fmt::format(" Thrown away: {}.", thrown_away_);
    fmt::println("{}", summary);
    if (stored_ == 0 && rejected_ > 0) {
      fail(ErrorKind::kInvalidInput,
           "Every row was rejected. --follow takes a JSON object on each line.");
    }
  }

 private:
  /// Repeats the call until it has an answer. Its key makes it count once.
  std::string insist(const HttpCall& call) {
    std::string complaint;
    Stopwatch since_stop;
    for (Millis pause = kFirstPauseMillis;; pause = std::min(2 * pause, kLongestPauseMillis)) {
      try {
        std::string reply = call_api(client_, call);
        if (!complaint.empty()) say("The server is taking rows again.");
        return reply;
      } catch (const Error& error) {
        if (stopped == 0) since_stop = {};
        if (!is_passing(error) || since_stop.millis() > kPatienceOnceStoppedMillis) {
          fail(error.kind(), "{} The lines from {} on were not acknowledged.", error.what(),
               lines_ + 1);
        }
        if (std::exchange(complaint, error.what()) != error.what()) say("Waiting: " + complaint);
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(pause));
    }
  }

  static bool is_passing(const Error& error) {
    using enum ErrorKind;
    return std::ranges::contains(std::array{kUnavailable, kCapacity, kTimeout, kCancelled},
                                 error.kind());
  }

  void take_in(const JsonField& receipt) {
    const std::int64_t flawed = receipt["processedWithError"].integer();
    const std::int64_t stored = receipt["processed"].integer() + flawed;
    const std::int64_t rejected = receipt["unparseable"].integer();
    stored_ += stored;
    flawed_ += flawed;
    rejected_ += rejected;
    thrown_away_ += receipt["thrownAway"].integer();

    const std::string time =
        receipt["timeColumn"].is_null()
            ? "Time: that of arrival, since the rows have no __time, timestamp or time."
            : fmt::format("Time: column {}, in the format {}.", receipt["timeColumn"].text(),
                          receipt["timeFormat"].text());
    if (stored > 0 && std::exchange(time_said_, time) != time) say(time);

    const std::vector<JsonField> rows = receipt["rejectedRows"].items();
    for (const JsonField& row : rows) {
      say(fmt::format("Line {}: {}", lines_ + row["line"].integer(), row["cause"].text()));
    }
    if (const std::int64_t unlisted = flawed + rejected - std::ssize(rows); unlisted > 0) {
      say(fmt::format("And {} more bad rows in the same batch.", unlisted));
    }
  }

  HttpClient client_;
  std::string path_;
  std::string run_ = random_id();
  std::string time_said_;
  std::int64_t lines_ = 0;
  std::int64_t stored_ = 0;
  std::int64_t flawed_ = 0;
  std::int64_t rejected_ = 0;
  std::int64_t thrown_away_ = 0;
};

}  // namespace

void follow_standard_input(const FollowOptions& options) {
  std::signal(SIGINT, note_stop);
  std::signal(SIGTERM, note_stop);
  Follower follower(options);
  follower.check_server();
  LineBatches input(STDIN_FILENO, [] { return stopped != 0; });
  for (std::string lines; !(lines = input.next()).empty();) follower.push(std::move(lines));
  if (input.unfinished_bytes() > 0) {
    say(fmt::format("The last line had not ended, so its {} were not sent.",
                    format_bytes(input.unfinished_bytes())));
  }
  follower.print_summary(options.datasource);
}

}  // namespace ogham
