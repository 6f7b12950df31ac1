#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "formats/record_reader.h"
#include "ingest/batch_task.h"
#include "ingest/sources/remote.h"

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

using InputSource = std::variant<LocalSource, InlineSource, UploadSource, DruidSource, HttpSource,
                                 S3Source, HdfsSource>;

/// The files of a source, at least one. Throws kForbidden for one that is out of bounds, and
/// kInvalidInput if nothing matches.
std::vector<InputItem> list_items(const InputSource& source, const TaskEnvironment& environment);

/// Makes some of them ready to read. The arguments must outlive the result.
std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const TaskEnvironment& environment);

/// The same two outside a task, and so not for a DruidSource.
std::vector<InputItem> list_items(const InputSource& source, const SourceContext& context);
std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const SourceContext& context);

}  // namespace ogham
