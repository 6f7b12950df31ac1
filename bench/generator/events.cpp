#include <algorithm>
#include <array>
#include <string>

#include <fmt/format.h>

#include "base/time.h"
#include "base/time_text.h"
#include "random.h"
#include "tables.h"

namespace ogham::bench {
namespace {

using Choice = RandomStream::Choice;

constexpr Millis kStart = 1'735'689'600'000;  // 2025-01-01
constexpr Millis kSpan = 30 * kMillisPerDay;

constexpr auto kEventTypes = std::to_array<Choice>(
    {{"view", 0.70}, {"click", 0.20}, {"search", 0.06}, {"cart", 0.03}, {"purchase", 0.01}});
constexpr auto kDevices = std::to_array<Choice>(
    {{"mobile", 0.55}, {"desktop", 0.33}, {"tablet", 0.08}, {"tv", 0.03}, {"bot", 0.01}});
constexpr auto kStatuses = std::to_array<Choice>(
    {{"200", 0.88}, {"304", 0.06}, {"302", 0.03}, {"404", 0.02}, {"500", 0.007}, {"503", 0.003}});
constexpr std::array kSections = {"news", "sport",  "shop",  "video", "blog",
                                  "help", "travel", "music", "games", "food"};
constexpr std::array kChannels = {"display", "email", "search", "social", "video"};

std::uint32_t scramble(std::uint64_t rank) {
  return static_cast<std::uint32_t>(rank * 2654435761);
}

class Events {
 public:
  explicit Events(std::uint64_t rows) : rows_(rows) {}

  void write(std::uint64_t row, std::FILE* out) const {
    const double progress =
        (static_cast<double>(row) + time_.fraction(row)) / static_cast<double>(rows_);
    const std::string_view type = event_type_.choose(row, kEventTypes);
    const std::uint64_t user = user_.zipf(row, std::max<std::uint64_t>(rows_ / 6, 1), 0.7);
    const std::uint64_t city = city_.zipf(user, 20'000, 1);
    const std::uint64_t page = url_.zipf(row, std::max<std::uint64_t>(rows_ / 30, 1), 1);
    const std::uint64_t cents = type == "purchase" ? revenue_.lognormal(row, 3000, 1) : 0;
    fmt::println(out,
                 R"({{"__time":"{}","event_type":"{}","user_id":"u{:08x}","device":"{}",)"
                 R"("browser":"browser{:02}","city":"city{:05}","country":"C{:03}","referrer":{},)"
                 R"("campaign":"cmp{:04}","url":"https://www.example.com/{}/{:08x}/item-{}",)"
                 R"("request_id":{},"status":{},"latency_ms":{},"bytes":{},"revenue":{}.{:02}}})",
                 format_iso_time(kStart + static_cast<Millis>(progress * kSpan)), type,
                 scramble(user), device_.choose(user, kDevices), browser_.zipf(user, 20, 1.5), city,
                 country_.zipf(city, 200, 1), referrer(row), campaign_.zipf(row, 1000, 1),
                 kSections[page % kSections.size()], scramble(page), page, mix(row) >> 1,
                 status_.choose(row, kStatuses), latency_.lognormal(row, 80, 1),
                 bytes_.lognormal(row, 8000, 1.2), cents / 100, cents % 100);
  }

 private:
  std::string referrer(std::uint64_t row) const {
    if (no_referrer_.fraction(row) < 0.3) return "null";
    return fmt::format(R"("site{}.example")", referrer_.zipf(row, 5000, 1.1));
  }

  std::uint64_t rows_;
  RandomStream time_{"__time"};
  RandomStream event_type_{"event_type"};
  RandomStream user_{"user_id"};
  RandomStream device_{"device"};
  RandomStream browser_{"browser"};
  RandomStream city_{"city"};
  RandomStream country_{"country"};
  RandomStream no_referrer_{"no_referrer"};
  RandomStream referrer_{"referrer"};
  RandomStream campaign_{"campaign"};
  RandomStream url_{"url"};
  RandomStream status_{"status"};
  RandomStream latency_{"latency_ms"};
  RandomStream bytes_{"bytes"};
  RandomStream revenue_{"revenue"};
};

}  // namespace

void write_events(std::uint64_t rows, std::FILE* out) {
  const Events events(rows);
  for (std::uint64_t row = 0; row < rows; ++row) events.write(row, out);
}

void write_campaigns(std::uint64_t rows, std::FILE* out) {
  for (std::uint64_t row = 0; row < rows; ++row) {
    fmt::println(
        out, R"({{"__time":"{}","campaign":"cmp{:04}","advertiser":"adv{:02}","channel":"{}"}})",
        format_iso_time(kStart), row, row % 50, kChannels[row / 50 % kChannels.size()]);
  }
}

}  // namespace ogham::bench
