#include "ingest/infer/input.h"

#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/error.h"
#include "formats/encoding.h"
#include "ingest/infer/decimal_mark.h"

namespace ogham {
namespace {

std::optional<ColumnarFormat> columnar_format_of(const InputFile& file, const FormatHints& hints) {
  std::optional<ColumnarFormat> format =
      hints.type.empty()
          ? ColumnarFormat::recognise(read_start(*file.open(), kColumnarSignatureBytes))
          : ColumnarFormat::named(hints.type);
  const bool has_text_hints = !hints.encoding.empty() || !hints.decimal_mark.empty() ||
                              !hints.delimiter.empty() || hints.skipped_lines ||
                              !hints.columns.empty();
  if (format && has_text_hints) {
    fail(ErrorKind::kInvalidInput, "{} is {}, so flags that describe text do not apply to it.",
         file.name, format->name());
  }
  return format;
}

/// All files must agree, as one task has one format. Empty ones have no say.
void choose_format(std::span<const InputFile> files, const InputHints& hints,
                   InferredInput& input) {
  const InputFile* first = nullptr;
  InputFormat first_format;
  std::set known_names(std::from_range, hints.schema.stored_types | std::views::keys);
  for (const InputFile& file : files) {
    InputFormat format;
    std::string sample;
    if (const std::optional<ColumnarFormat> columnar = columnar_format_of(file, hints.format)) {
      format = *columnar;
    } else {
      const auto text =
          decode(decompress(file.open(), file.name), hints.format.encoding, file.name);
      sample = read_start(*text, kFormatSampleBytes);
      if (sample.find_first_not_of(" \t\r\n") == std::string::npos) continue;
      format = infer_format(sample, hints.format);
      if (first == nullptr) input.compression = text->compression();
    }
    if (first == nullptr) {
      first = &file;
      input.format = first_format = format;
    } else if (format != first_format) {
      fail(ErrorKind::kInvalidInput,
           "{} is {}, but {} is {}. Load them separately, or give the format with flags.",
           first->name, describe_format(first_format), file.name, describe_format(format));
    }
    if (auto* delimited = std::get_if<DelimitedFormat>(&input.format)) {
      match_header(sample, known_names, *delimited);
    }
  }
}

Survey survey_files(std::vector<InputFile> files, const InputFormat& format, WorkerPool& pool,
                    const OnRows& on_progress) {
  Survey survey = survey_input(std::move(files), format, pool, on_progress);
  // Otherwise a file in another encoding would load just those rows that are ASCII.
  if (survey.first_not_utf8 && encoding_of(format).empty()) {
    fail(ErrorKind::kInvalidInput, "{}. With --encoding UTF-8, such rows are rejected as bad.",
         survey.first_not_utf8->describe());
  }
  if (survey.rows > 0) return survey;
  if (!survey.first_rejection) fail(ErrorKind::kInvalidInput, "There are no rows to load.");
  fail(ErrorKind::kInvalidInput, "No row can be read as {}. {}.", describe_format(format),
       survey.first_rejection->describe());
}

}  // namespace

InferredInput infer_input(const std::vector<InputFile>& files, const InputHints& hints,
                          WorkerPool& pool, const OnRows& on_progress) {
  InferredInput input;
  choose_format(files, hints, input);
  Survey survey = survey_files(files, input.format, pool, on_progress);
  if (auto* text = std::get_if<DelimitedFormat>(&input.format); text && text->decimal_mark == 0) {
    text->decimal_mark = infer_decimal_mark(survey, *text, hints.schema);
    if (text->decimal_mark != 0) survey = survey_files(files, input.format, pool, on_progress);
  }
  input.schema = infer_schema(survey, hints.schema);
  input.rows = survey.rows;
  return input;
}

std::string describe_format(const InputFormat& format) {
  if (const auto* columnar = std::get_if<ColumnarFormat>(&format))
    return std::string(columnar->name());
  const auto* delimited = std::get_if<DelimitedFormat>(&format);
  if (delimited == nullptr) return "JSON";
  std::string text =
      fmt::format("{} {}, fields separated by {}", delimited->quoted ? "CSV" : "TSV",
                  delimited->columns.empty() ? "with a header" : "without a header",
                  delimited->delimiter == "\t" ? "tabs" : '"' + delimited->delimiter + '"');
  if (delimited->skipped_lines > 0)
    text += fmt::format(", after {} line{} skipped", delimited->skipped_lines,
                        delimited->skipped_lines == 1 ? "" : "s");
  if (delimited->decimal_mark != 0)
    text += delimited->decimal_mark == ',' ? ", numbers like 1.234,5" : ", numbers like 1,234.5";
  for (const auto& [name, field] : delimited->header_aliases)
    text += fmt::format(R"(, "{}" read as "{}")", name, field);
  return text;
}

std::string read_start(ByteStream& stream, std::size_t bytes) {
  std::string start(bytes, '\0');
  start.resize(stream.read(start.data(), start.size()));
  return start;
}

}  // namespace ogham
