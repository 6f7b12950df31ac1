#include "backends/metrics.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <vector>

#include <fmt/format.h>

namespace ogham {
namespace {

/// Filled before main() begins.
std::vector<std::function<void(MetricsPage&)>>& writers() {
  static std::vector<std::function<void(MetricsPage&)>> all;
  return all;
}

std::string format_labels(Labels labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text.append(text.empty() ? "{" : ",").append(name).append("=\"");
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    text += '"';
  }
  return text.empty() ? text : text + '}';
}

}  // namespace

MetricsPage::MetricsPage() {
  for (const auto& write : writers()) write(*this);
}

void MetricsPage::gauge(const Metric& metric, double value, Labels labels) {
  add(metric, "gauge", format_labels(labels), value);
}

void MetricsPage::counter(const Metric& metric, double value, Labels labels) {
  add(metric, "counter", format_labels(labels), value);
}

void MetricsPage::add(const Metric& metric, std::string_view type, std::string_view name_ending,
                      double value) {
  std::string& lines = families_[metric.name];
  if (lines.empty()) {
    lines = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help, type);
  }
  fmt::format_to(std::back_inserter(lines), "{}{} {}\n", metric.name, name_ending, value);
}

std::string MetricsPage::text() const {
  std::string text;
  for (const auto& [name, lines] : families_) text += lines;
  return text;
}

Counter::Counter(Metric metric) : metric_(metric) {
  writers().emplace_back([this](MetricsPage& page) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [labels, count] : counts_) page.add(metric_, "counter", labels, count);
  });
}

void Counter::add(Labels labels, std::uint64_t count) {
  const std::string key = format_labels(labels);
  const std::scoped_lock lock(mutex_);
  counts_[key] += count;
}

Histogram::Histogram(Metric metric) : metric_(metric) {
  writers().emplace_back(std::bind_front(&Histogram::write, this));
}

void Histogram::add(double seconds) {
  const std::scoped_lock lock(mutex_);
  ++counts_[std::ranges::lower_bound(kBounds, seconds) - kBounds.begin()];
  sum_ += seconds;
}

void Histogram::write(MetricsPage& page) {
  constexpr std::string_view kType = "histogram";
  const std::scoped_lock lock(mutex_);
  std::uint64_t total = 0;
  for (std::size_t bucket = 0; bucket < counts_.size(); ++bucket) {
    total += counts_[bucket];
    const std::string bound = bucket < kBounds.size() ? fmt::to_string(kBounds[bucket]) : "+Inf";
    page.add(metric_, kType, "_bucket" + format_labels({{"le", bound}}), total);
  }
  page.add(metric_, kType, "_sum", sum_);
  page.add(metric_, kType, "_count", total);
}

}  // namespace ogham
