#include "ingest/export/export.h"

#include <algorithm>
#include <limits>
#include <memory>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/columnar.h"
#include "formats/result_writer.h"
#include "ingest/export/staged_folder.h"
#include "ingest/storable.h"

namespace ogham {
namespace {

class CsvWriter final : public TableWriter {
 public:
  CsvWriter(const std::vector<Field>& fields, const TimeZone& zone, File& file)
      : rows_(fields, {.format = ResultFormat::kCsv,
                       .header = true,
                       .quotes_empty_text = true,
                       .time_zone = zone}),
        file_(file) {
    rows_.start(text_);
  }

  void write(const Batch& batch) override {
    rows_.write(batch, text_);
    file_.write(std::exchange(text_, {}));
  }

  void finish() override { file_.write(text_); }

 private:
  ResultWriter rows_;
  File& file_;
  std::string text_;
};

/// The files of one export. There is at least one, so that no rows still have their columns.
class ExportFiles {
 public:
  ExportFiles(const ExportSpec& spec, std::string path, std::vector<Field> fields,
              const TimeZone& zone)
      : spec_(spec),
        path_(std::move(path)),
        fields_(std::move(fields)),
        zone_(zone),
        folder_(path_) {
    start_file();
  }

  void write(Batch batch) {
    if (spec_.format == "parquet") {
      for (const auto& [values, field] : std::views::zip(batch.columns, fields_)) {
        values = storable(values, field);
      }
    }
    for (std::size_t first = 0; first < batch.rows;) {
      if (room_ == 0) {
        finish_file();
        start_file();
      }
      const std::size_t count = std::min<std::uint64_t>(batch.rows - first, room_);
      writer_->write(count == batch.rows ? batch : batch.take(Rows::range(first, count)));
      first += count;
      room_ -= count;
    }
  }

  void commit() {
    finish_file();
    File manifest = folder_.create("_symlink_format_manifest", "manifest");
    manifest.write(manifest_);
    manifest.sync();
    folder_.commit();
  }

 private:
  void start_file() {
    const std::string name = fmt::format("part-{:06}.{}", files_++, spec_.format);
    manifest_ += fmt::format("file:{}/{}\n", path_, name);
    file_ = std::make_unique<File>(folder_.create("", name));
    writer_ = spec_.format == "csv" ? std::make_unique<CsvWriter>(fields_, zone_, *file_)
                                    : make_parquet_writer(fields_, *file_);
    room_ = spec_.rows_per_file;
  }

  void finish_file() {
    std::exchange(writer_, nullptr)->finish();
    file_->sync();
  }

  const ExportSpec& spec_;
  std::string path_;
  std::vector<Field> fields_;
  TimeZone zone_;
  StagedFolder folder_;
  std::unique_ptr<File> file_;
  std::unique_ptr<TableWriter> writer_;
  std::uint64_t room_ = 0;
  std::size_t files_ = 0;
  std::string manifest_;
};

void check_names(const std::vector<Field>& fields) {
  std::set<std::string_view> names;
  for (const Field& field : fields) {
    if (names.insert(field.name).second) continue;
    fail(ErrorKind::kInvalidInput, "The export has two columns named \"{}\". Rename one with AS.",
         field.name);
  }
}

}  // namespace

ExportSpec ExportSpec::parse(const ExportTarget& target, const JsonField& context) {
  if (target.function != "local") {
    fail(ErrorKind::kUnsupported,
         "Ogham does not support exports to {}(). Use local(exportPath => '...').",
         target.function);
  }
  if (target.format != "csv" && target.format != "parquet") {
    fail(ErrorKind::kUnsupported, "Ogham exports AS CSV or AS PARQUET, not as {}.", target.format);
  }
  if (target.arguments.size() != 1 ||
      !equal_ignoring_case(target.arguments.begin()->first, "exportPath")) {
    fail(ErrorKind::kInvalidInput, "local() takes one argument: exportPath => '...'.");
  }
  return {.path = target.arguments.begin()->second,
          .format = target.format,
          .rows_per_file = static_cast<std::uint64_t>(
              context["rowsPerPage"].integer_or(std::numeric_limits<std::int64_t>::max(), 1))};
}

void export_rows(const ExportSpec& spec, Plan query, const TimeZone& zone, TaskEngine& engine,
                 const TaskEnvironment& environment, TaskProgress& progress) {
  check_names(query.fields);
  const std::string path = resolve_export_path(spec.path, environment.access.write_roots);
  ExportFiles files(spec, path, query.fields, zone);
  const Stream rows = engine.run(std::move(query));
  while (const std::optional<Batch> batch = rows->next()) {
    environment.cancellation.check();
    files.write(*batch);
    progress.add({.counts = {.processed = batch->rows}});
  }
  environment.cancellation.check();
  files.commit();
  environment.log(fmt::format("Exported to {}.", path));
}

}  // namespace ogham
