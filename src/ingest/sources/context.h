#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>

#include "base/cancellation.h"
#include "base/file.h"
#include "ingest/file_access.h"

namespace ogham {

/// One file of a source, as a plain value.
struct InputItem {
  std::string name;              // For messages.
  std::string location;          // Where its source finds it.
  std::uint64_t size_bytes = 0;  // 0 if it is not known.
};

/// What the files of a source are listed and opened with.
struct SourceContext {
  const FileAccess& access;
  const Cancellation& cancellation;
  std::string scratch_folder;
  std::function<File(const std::string& upload_id)> open_upload;
  /// A download stops here, and reading beyond that throws kResourceLimit.
  std::uint64_t download_bytes_max = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace ogham
