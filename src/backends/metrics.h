#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace ogham {

/// Names and values. A value may be any text.
using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

struct Metric {
  std::string_view name;
  std::string_view help;
};

/// Samples in Prometheus's text format, added in any order.
class MetricsPage {
 public:
  /// Starts with what every Counter and Histogram of the process has counted.
  MetricsPage();

  void gauge(const Metric& metric, double value, Labels labels = {});
  void counter(const Metric& metric, double value, Labels labels = {});

  std::string text() const;

 private:
  friend class Counter;
  friend class Histogram;

  void add(const Metric& metric, std::string_view type, std::string_view name_ending, double value);

  std::map<std::string_view, std::string> families_;
};

/// Counts events for the life of the process, and so is a static object. Thread-safe.
class Counter {
 public:
  explicit Counter(Metric metric);

  void add(Labels labels = {}, std::uint64_t count = 1);

 private:
  Metric metric_;
  std::mutex mutex_;
  std::map<std::string, std::uint64_t> counts_;  // By their labels, as written.
};

/// The same for durations.
class Histogram {
 public:
  explicit Histogram(Metric metric);

  void add(double seconds);

 private:
  static constexpr std::array kBounds = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                         0.5,   1.0,    2.5,   5.0,  10.0,  30.0, 60.0};

  void write(MetricsPage& page);

  Metric metric_;
  std::mutex mutex_;
  std::array<std::uint64_t, kBounds.size() + 1> counts_{};
  double sum_ = 0;
};

}  // namespace ogham
