#pragma once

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

using InputSource = std::variant<LocalSource, InlineSource, UploadSource>;

/// The files of a source, at least one. `source` and `environment` must outlive them. Throws
/// kForbidden for a local path outside the roots, and kInvalidInput if nothing matches.
std::vector<InputFile> list_files(const InputSource& source, const TaskEnvironment& environment);

}  // namespace ogham
