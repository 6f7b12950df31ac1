#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/stream_calls.h"

namespace ogham {

/// The folder in which a MiddleManager keeps its push logs:
///
///   id                               what the Overlord knows this disk by
///   logs/DATASOURCE.LOG/NUMBER.log   a file for each sequence that is unpublished
///   abandoned/DATASOURCE.LOG/        logs that it no longer owns, left for the operator
///
/// Failures throw kIo. Thread-safe.
class LogDisk {
 public:
  /// Makes the folder and its id if need be.
  explicit LogDisk(std::string root);

  const std::string& id() const { return id_; }

  std::string folder_of(const LogPlace& place) const;
  std::vector<std::string> folders() const;

  /// Takes a log out of use. Returns where it now is, unless it had no batches and is gone.
  std::optional<std::string> set_aside(const std::string& folder) const;

 private:
  std::string root_;
  std::string id_;
};

/// Creates the folder within one that exists, so that it would survive a power cut.
void make_durable_folder(const std::string& path);

std::string log_file_path(const std::string& folder, std::int64_t number);
/// Ascending.
std::vector<std::int64_t> log_file_numbers(const std::string& folder);
/// True too if the file is damaged, and may have had some.
bool has_records(const std::string& path);

}  // namespace ogham
