#include <algorithm>
#include <array>
#include <bit>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "base/time.h"
#include "base/time_text.h"
#include "random.h"
#include "tables.h"

namespace ogham::bench {
namespace {

constexpr Millis kStart = 694'224'000'000;  // 1992-01-01
constexpr std::uint64_t kDays = 2406;

constexpr std::array kRegions = {"AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"};
// Five for each region, in its order.
constexpr std::array kNations = {
    "ALGERIA",   "ETHIOPIA", "KENYA",     "MOROCCO", "MOZAMBIQUE",      //
    "ARGENTINA", "BRAZIL",   "CANADA",    "PERU",    "UNITED STATES",   //
    "CHINA",     "INDIA",    "INDONESIA", "JAPAN",   "VIETNAM",         //
    "FRANCE",    "GERMANY",  "ROMANIA",   "RUSSIA",  "UNITED KINGDOM",  //
    "EGYPT",     "IRAN",     "IRAQ",      "JORDAN",  "SAUDI ARABIA"};
constexpr std::array kPriorities = {"1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECI", "5-LOW"};
constexpr std::array kShipModes = {"AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"};
constexpr std::array kSegments = {"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"};

struct Order {
  std::uint64_t number = 0;
  std::uint64_t key = 0;
  std::uint64_t first_row = 0;
  std::uint64_t lines = 0;
};

std::uint64_t scaled(double count) {
  return std::max<std::uint64_t>(static_cast<std::uint64_t>(count), 1);
}

/// The region, nation and city fields for one of the 250 cities.
std::string place_fields(char prefix, std::uint64_t city) {
  return fmt::format(R"("{0}_region":"{1}","{0}_nation":"{2}","{0}_city":"{2:<9.9}{3}")", prefix,
                     kRegions[city / 50], kNations[city / 10], city % 10);
}

class LineOrder {
 public:
  explicit LineOrder(std::uint64_t rows)
      : rows_(rows),
        scale_(static_cast<double>(rows) / 6e6),
        customers_(scaled(30'000 * scale_)),
        suppliers_(scaled(2000 * scale_)),
        parts_(scaled(200'000 * (scale_ < 1 ? scale_ : std::floor(1 + std::log2(scale_))))) {}

  void write(std::FILE* out) const {
    Order next;
    for (std::uint64_t day = 0; day < kDays; ++day) {
      std::vector<Order> orders;
      while (next.first_row < rows_ && next.first_row * kDays / rows_ == day) {
        next.key = (next.number * 2654435761 % std::bit_ceil(rows_)) + 1;
        next.lines = std::min(lines_.uniform(next.number, 7) + 1, rows_ - next.first_row);
        orders.push_back(next);
        next.first_row += next.lines;
        ++next.number;
      }
      std::ranges::sort(orders, {}, &Order::key);
      const std::string date = format_iso_time(kStart + (static_cast<Millis>(day) * kMillisPerDay));
      for (const Order& order : orders) {
        for (std::uint64_t line = 0; line < order.lines; ++line) write_line(date, order, line, out);
      }
    }
  }

 private:
  void write_line(std::string_view date, const Order& order, std::uint64_t line,
                  std::FILE* out) const {
    const std::uint64_t row = order.first_row + line;
    const std::uint64_t customer = customer_.uniform(order.number, customers_) + 1;
    const std::uint64_t supplier = supplier_.uniform(row, suppliers_) + 1;
    const std::uint64_t part = part_.uniform(row, parts_) + 1;
    const std::uint64_t quantity = quantity_.uniform(row, 50) + 1;
    const std::uint64_t discount = discount_.uniform(row, 11);
    const std::uint64_t price = 90'000 + (part / 10 % 20'001) + (100 * (part % 1000));
    const std::uint64_t brand = brand_.uniform(part, 1000);
    const std::uint64_t maker = (brand / 200) + 1;
    const std::uint64_t category = (maker * 10) + (brand / 40 % 5) + 1;
    fmt::println(
        out,
        R"({{"__time":"{}","lo_orderkey":{},"lo_linenumber":{},"lo_custkey":{},"lo_suppkey":{},)"
        R"("lo_partkey":{},"lo_quantity":{},"lo_discount":{},"lo_tax":{},"lo_extendedprice":{},)"
        R"("lo_revenue":{},"lo_supplycost":{},"lo_orderpriority":"{}","lo_shipmode":"{}",)"
        R"("c_mktsegment":"{}","c_name":"Customer#{:09}",{},"s_name":"Supplier#{:09}",{},)"
        R"("p_mfgr":"MFGR#{}","p_category":"MFGR#{}","p_brand":"MFGR#{}{}","p_size":{}}})",
        date, order.key, line + 1, customer, supplier, part, quantity, discount,
        tax_.uniform(row, 9), quantity * price, quantity * price * (100 - discount) / 100,
        6 * price / 10, kPriorities[priority_.uniform(order.number, kPriorities.size())],
        kShipModes[ship_mode_.uniform(row, kShipModes.size())],
        kSegments[segment_.uniform(customer, kSegments.size())], customer,
        place_fields('c', customer_city_.uniform(customer, 250)), supplier,
        place_fields('s', supplier_city_.uniform(supplier, 250)), maker, category, category,
        (brand % 40) + 1, size_.uniform(part, 50) + 1);
  }

  std::uint64_t rows_;
  double scale_;
  std::uint64_t customers_;
  std::uint64_t suppliers_;
  std::uint64_t parts_;
  RandomStream lines_{"lo_linenumber"};
  RandomStream customer_{"lo_custkey"};
  RandomStream supplier_{"lo_suppkey"};
  RandomStream part_{"lo_partkey"};
  RandomStream quantity_{"lo_quantity"};
  RandomStream discount_{"lo_discount"};
  RandomStream tax_{"lo_tax"};
  RandomStream priority_{"lo_orderpriority"};
  RandomStream ship_mode_{"lo_shipmode"};
  RandomStream segment_{"c_mktsegment"};
  RandomStream customer_city_{"c_city"};
  RandomStream supplier_city_{"s_city"};
  RandomStream brand_{"p_brand"};
  RandomStream size_{"p_size"};
};

}  // namespace

void write_lineorder(std::uint64_t rows, std::FILE* out) {
  LineOrder(rows).write(out);
}

}  // namespace ogham::bench
