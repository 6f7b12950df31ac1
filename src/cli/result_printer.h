#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include <boost/json/fwd.hpp>

namespace ogham {

enum class OutputFormat : std::uint8_t { kTable, kCsv, kJson };

/// Prints one result on standard output.
class ResultPrinter {
 public:
  virtual ~ResultPrinter() = default;

  /// Of a reply in csv or object, or for a table in arrayLines with the names and the SQL types.
  virtual void add_line(std::string_view line) = 0;
  /// The whole result instead, from a task's report.
  virtual void add_task_results(const boost::json::value& results) = 0;
  virtual void finish() = 0;
};

std::unique_ptr<ResultPrinter> make_printer(OutputFormat format);

}  // namespace ogham
