#include "ingest/input_source.h"

#include <algorithm>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/number_text.h"
#include "ingest/query/druid_source.h"
#include "ingest/read_roots.h"

namespace ogham {
namespace {

// Keeps a sum of sizes in range, whatever a made-up id says.
constexpr std::uint64_t kUploadBytesMax = std::uint64_t{1} << 40;

std::vector<InputItem> items_of(const LocalSource& source, const TaskEnvironment& environment) {
  const ReadRoots roots(environment.read_roots);
  std::vector<std::string> paths;
  if (!source.base_dir.empty()) paths = roots.find(source.base_dir, source.filter);
  paths.append_range(source.files);
  if (paths.empty()) {
    fail(ErrorKind::kInvalidInput, "No file beneath {} matches the filter \"{}\".", source.base_dir,
         source.filter);
  }

  std::vector<InputItem> items;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    // Resolved, because a subtask's machine may have another working folder.
    const auto [resolved, is_new] = seen.insert(roots.resolve(path));
    if (!is_new) continue;
    items.push_back({.name = path, .location = *resolved, .size_bytes = roots.open(path).size()});
  }
  return items;
}

std::vector<InputItem> items_of(const InlineSource& source, const TaskEnvironment& /*unused*/) {
  return {{.name = "inline data", .size_bytes = source.data.size()}};
}

std::vector<InputItem> items_of(const UploadSource& source, const TaskEnvironment& /*unused*/) {
  std::vector<InputItem> items;
  items.reserve(source.files.size());
  for (const auto& [id, name] : source.files) {
    // An upload's id ends with its size.
    const std::int64_t size = parse_long(id.substr(id.rfind('-') + 1)).value_or(0);
    items.push_back({.name = name,
                     .location = id,
                     .size_bytes = std::min<std::uint64_t>(size, kUploadBytesMax)});
  }
  return items;
}

std::vector<InputItem> items_of(const DruidSource& source, const TaskEnvironment& /*unused*/) {
  return {{.name = "datasource " + source.datasource}};
}

}  // namespace

std::vector<InputItem> list_items(const InputSource& source, const TaskEnvironment& environment) {
  return std::visit([&](const auto& kind) { return items_of(kind, environment); }, source);
}

std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const TaskEnvironment& environment) {
  const auto roots = std::make_shared<const ReadRoots>(environment.read_roots);
  std::vector<InputFile> files;
  files.reserve(items.size());
  for (const InputItem& item : items) {
    const auto open = [&source, &item, &environment, roots] {
      if (const auto* text = std::get_if<InlineSource>(&source)) return stream_text(text->data);
      if (const auto* table = std::get_if<DruidSource>(&source))
        return stream_rows(*table, environment);
      return stream_file(std::holds_alternative<LocalSource>(source)
                             ? roots->open(item.location)
                             : environment.open_upload(item.location));
    };
    files.push_back({.name = item.name, .open = open});
  }
  return files;
}

}  // namespace ogham
