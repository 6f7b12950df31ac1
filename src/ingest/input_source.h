#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "formats/record_reader.h"
#include "ingest/batch_task.h"

namespace ogham {

struct LocalSource {
  std::string base_dir;  // Searched to any depth for names that match `filter`. Empty for none.
  std::string filter;    // With * and ?.
  std::vector<std::string> files;
};

struct InlineSource {
  std::string data;
};

/// Files that were sent to POST /ogham/v1/uploads.
struct UploadSource {
  struct Upload {
    std::string id;
    std::string name;
  };
  std::vector<Upload> files;
};

/// The rows of a datasource.
struct DruidSource {
  std::string datasource;
  Interval interval;
  std::string filter_json;
};

using InputSource = std::variant<LocalSource, InlineSource, UploadSource, DruidSource>;

/// One file of a source, as a plain value.
struct InputItem {
  std::string name;      // For messages.
  std::string location;  // A whole path, or an upload's id.
  std::uint64_t size_bytes = 0;
};

/// The files of a source, at least one. Throws kForbidden for a local path outside the roots, and
/// kInvalidInput if nothing matches.
std::vector<InputItem> list_items(const InputSource& source, const TaskEnvironment& environment);

/// Makes some of them ready to read. The arguments must outlive the result.
std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const TaskEnvironment& environment);

}  // namespace ogham
