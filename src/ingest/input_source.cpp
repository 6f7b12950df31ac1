#include "ingest/input_source.h"

#include <memory>
#include <set>

#include "base/error.h"
#include "ingest/read_roots.h"

namespace ogham {
namespace {

std::vector<InputFile> files_of(const LocalSource& source, const TaskEnvironment& environment) {
  const auto roots = std::make_shared<const ReadRoots>(environment.read_roots);
  std::vector<std::string> paths;
  if (!source.base_dir.empty()) paths = roots->find(source.base_dir, source.filter);
  paths.append_range(source.files);
  if (paths.empty()) {
    fail(ErrorKind::kInvalidInput, "No file beneath {} matches the filter \"{}\".", source.base_dir,
         source.filter);
  }

  std::vector<InputFile> files;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    if (!seen.insert(roots->resolve(path)).second) continue;
    files.push_back(
        {.name = path, .open = [roots, path] { return stream_file(roots->open(path)); }});
  }
  return files;
}

std::vector<InputFile> files_of(const InlineSource& source,
                                const TaskEnvironment& /*environment*/) {
  return {{.name = "inline data", .open = [&source] { return stream_text(source.data); }}};
}

std::vector<InputFile> files_of(const UploadSource& source, const TaskEnvironment& environment) {
  std::vector<InputFile> files;
  files.reserve(source.files.size());
  for (const UploadSource::Upload& upload : source.files) {
    files.push_back({.name = upload.name, .open = [&upload, &environment] {
                       return stream_file(environment.open_upload(upload.id));
                     }});
  }
  return files;
}

}  // namespace

std::vector<InputFile> list_files(const InputSource& source, const TaskEnvironment& environment) {
  return std::visit([&](const auto& kind) { return files_of(kind, environment); }, source);
}

}  // namespace ogham
