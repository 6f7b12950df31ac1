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

constexpr Millis kStart = 694'224'000'000;    // 1992-01-01
constexpr Millis kPresent = 803'347'200'000;  // 1995-06-17: later lines are still open.
constexpr std::uint64_t kDays = 2526;
constexpr std::uint64_t kDaysToShipMax = 121;
constexpr std::uint64_t kLinesPerOrder = 4;
// N draws from this many keys for each row leave N / 3 distinct ones.
constexpr double kPartsPerRow = 0.3545;

constexpr std::array kPriorities = {"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECI", "5-LOW"};
constexpr std::array kCarriers = {"air", "barge", "courier", "mail", "rail", "ship", "truck"};
constexpr auto kPackagings =
    std::to_array<Choice>({{"box", 0.5}, {"bag", 0.25}, {"drum", 0.15}, {"pallet", 0.1}});
constexpr std::array kWords = {
    "about",   "above",    "accounts", "across",   "after",   "against", "along",    "among",
    "around",  "beans",    "blithe",   "blithely", "bold",    "boldly",  "boost",    "brave",
    "busy",    "cajole",   "careful",  "close",    "courts",  "daring",  "dazzle",   "deposits",
    "detect",  "dolphins", "doze",     "even",     "excuses", "express", "final",    "finally",
    "fluffy",  "foxes",    "furious",  "grow",     "haggle",  "ideas",   "idle",     "ironic",
    "kindle",  "nag",      "packages", "pending",  "pinto",   "quick",   "quickly",  "quiet",
    "regular", "requests", "ruthless", "silent",   "sleep",   "slow",    "sly",      "slyly",
    "special", "stealthy", "thin",     "unusual",  "use",     "wake",    "warthogs", "within"};

/// Rows are spread evenly over the days, each at a time of its own.
Millis time_of(std::uint64_t row, std::uint64_t rows) {
  const double progress = static_cast<double>(row) / static_cast<double>(rows);
  return kStart + static_cast<Millis>(progress * kDays * kMillisPerDay);
}

/// Unique, sparse, and unrelated to time.
std::uint32_t order_key(std::uint64_t order) {
  return static_cast<std::uint32_t>((order + 1) * 2654435761);
}

class LineItem {
 public:
  explicit LineItem(std::uint64_t rows)
      : rows_(rows),
        parts_(static_cast<std::uint64_t>(static_cast<double>(rows) * kPartsPerRow) + 1) {}

  void write(std::uint64_t row, std::FILE* out) const {
    const Millis time = time_of(row, rows_);
    const std::uint64_t part = part_.uniform(row, parts_) + 1;
    const std::uint64_t quantity = quantity_.uniform(row, 50) + 1;
    const std::uint64_t cents = quantity * (90'000 + (part / 10 % 20'001) + (100 * (part % 1000)));
    const bool is_open = time > kPresent;
    const char return_flag = returned_.fraction(row) < 0.5 ? 'R' : 'A';
    fmt::println(out,
                 R"({{"__time":"{}","l_orderkey":{},"l_partkey":{},"l_suppkey":{},"l_quantity":{},)"
                 R"("l_extendedprice":{}.{:02},"l_discount":0.{:02},"l_tax":0.{:02},)"
                 R"("l_returnflag":"{}","l_linestatus":"{}","l_comment":"{}","l_shipping":{}}})",
                 format_iso_time(time), order_key(order_of(row)), part,
                 supplier_.uniform(row, (rows_ / 600) + 1) + 1, quantity, cents / 100, cents % 100,
                 discount_.uniform(row, 11), tax_.uniform(row, 9), is_open ? 'N' : return_flag,
                 is_open ? 'O' : 'F', comment(row), shipping(row));
  }

 private:
  /// One of the orders of the months before the line was shipped.
  std::uint64_t order_of(std::uint64_t row) const {
    const std::uint64_t latest = row / kLinesPerOrder;
    const std::uint64_t waiting = rows_ / kLinesPerOrder * kDaysToShipMax / kDays;
    return latest - order_.uniform(row, std::min(latest, waiting) + 1);
  }

  std::string comment(std::uint64_t row) const {
    constexpr std::uint64_t kWordsMin = 4;
    constexpr std::uint64_t kWordsMax = 7;
    const std::uint64_t count = kWordsMin + length_.uniform(row, kWordsMax - kWordsMin + 1);
    std::string text;
    for (std::uint64_t word = 0; word < count; ++word) {
      if (word > 0) text += ' ';
      text += kWords[word_.uniform((row * kWordsMax) + word, kWords.size())];
    }
    return text;
  }

  std::string shipping(std::uint64_t row) const {
    return fmt::format(R"({{"carrier":"{}","parcel":{{"kind":"{}","grams":{}}}}})",
                       kCarriers[carrier_.uniform(row, kCarriers.size())],
                       packaging_.choose(row, kPackagings), grams_.lognormal(row, 2000, 1));
  }

  std::uint64_t rows_;
  std::uint64_t parts_;
  RandomStream order_{"l_orderkey"};
  RandomStream part_{"l_partkey"};
  RandomStream supplier_{"l_suppkey"};
  RandomStream quantity_{"l_quantity"};
  RandomStream discount_{"l_discount"};
  RandomStream tax_{"l_tax"};
  RandomStream returned_{"l_returnflag"};
  RandomStream length_{"comment_length"};
  RandomStream word_{"l_comment"};
  RandomStream carrier_{"carrier"};
  RandomStream packaging_{"kind"};
  RandomStream grams_{"grams"};
};

}  // namespace

void write_lineitem(std::uint64_t rows, std::FILE* out) {
  const LineItem lines(rows);
  for (std::uint64_t row = 0; row < rows; ++row) lines.write(row, out);
}

void write_orders(std::uint64_t rows, std::FILE* out) {
  const RandomStream customer("o_custkey");
  const RandomStream priority("o_orderpriority");
  for (std::uint64_t row = 0; row < rows; ++row) {
    fmt::println(out, R"({{"__time":"{}","o_orderkey":{},"o_custkey":{},"o_orderpriority":"{}"}})",
                 format_iso_time(time_of(row, rows)), order_key(row),
                 customer.uniform(row, (rows / 10) + 1) + 1,
                 kPriorities[priority.uniform(row, kPriorities.size())]);
  }
}

}  // namespace ogham::bench
