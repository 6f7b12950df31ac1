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

std::vector<InputItem> items_of(const LocalSource& source, const SourceContext& context) {
  const ReadRoots roots(context.access.read_roots);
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

std::vector<InputItem> items_of(const InlineSource& source, const SourceContext& /*unused*/) {
  return {{.name = "inline data", .size_bytes = source.data.size()}};
}

std::vector<InputItem> items_of(const UploadSource& source, const SourceContext& /*unused*/) {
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

std::vector<InputItem> items_of(const DruidSource& source, const SourceContext& /*unused*/) {
  return {{.name = "datasource " + source.datasource}};
}

template <typename Remote>
std::vector<InputItem> items_of(const Remote& source, const SourceContext& context) {
  return source.list(context);
}

using Opened = std::unique_ptr<ByteStream>;

Opened open_item(const LocalSource& /*source*/, const InputItem& item,
                 const SourceContext& context) {
  return stream_file(ReadRoots(context.access.read_roots).open(item.location));
}

Opened open_item(const InlineSource& source, const InputItem& /*item*/,
                 const SourceContext& /*context*/) {
  return stream_text(source.data);
}

Opened open_item(const UploadSource& /*source*/, const InputItem& item,
                 const SourceContext& context) {
  return stream_file(context.open_upload(item.location));
}

Opened open_item(const DruidSource& /*source*/, const InputItem& /*item*/,
                 const SourceContext& /*context*/) {
  fail_internal("only a task reads a datasource");
}

template <typename Remote>
Opened open_item(const Remote& source, const InputItem& item, const SourceContext& context) {
  return source.open(item, context);
}

SourceContext context_of(const TaskEnvironment& environment) {
  return {.access = environment.access,
          .cancellation = environment.cancellation,
          .scratch_folder = environment.scratch_folder,
          .open_upload = environment.open_upload};
}

}  // namespace

std::vector<InputItem> list_items(const InputSource& source, const SourceContext& context) {
  return std::visit([&](const auto& kind) { return items_of(kind, context); }, source);
}

std::vector<InputItem> list_items(const InputSource& source, const TaskEnvironment& environment) {
  return list_items(source, context_of(environment));
}

std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const SourceContext& context) {
  const auto shared = std::make_shared<const SourceContext>(context);
  std::vector<InputFile> files;
  files.reserve(items.size());
  for (const InputItem& item : items) {
    const auto open = [&source, &item, shared] {
      return std::visit([&](const auto& kind) { return open_item(kind, item, *shared); }, source);
    };
    files.push_back({.name = item.name, .open = open});
  }
  return files;
}

std::vector<InputFile> open_items(const InputSource& source, std::span<const InputItem> items,
                                  const TaskEnvironment& environment) {
  const auto* table = std::get_if<DruidSource>(&source);
  if (table == nullptr) return open_items(source, items, context_of(environment));
  return {{.name = items.front().name,
           .open = [table, &environment] { return stream_rows(*table, environment); }}};
}

}  // namespace ogham
