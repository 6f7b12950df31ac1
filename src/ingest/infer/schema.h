#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ingest/infer/survey.h"

namespace ogham {

/// What is known about a file's columns, mostly from the user. The rest is inferred.
struct SchemaHints {
  std::string time_column;
  std::string time_format;
  bool no_time = false;
  std::map<std::string, Type> types;
  std::string segment_granularity;
  bool replaces = false;
  std::map<std::string, Type> stored_types;  // Of the datasource, if it exists.
};

struct InferredColumn {
  Field field;
  std::string remark;  // Why it has this type, if that may come as a surprise.
};

struct InferredTime {
  std::string column;
  std::string format;
};

struct InferredSchema {
  std::optional<InferredTime> time;
  std::vector<InferredColumn> columns;  // Without the time.
  std::string segment_granularity;
  std::vector<std::string> warnings;  // How the load changes what the datasource answers.
};

/// As `ogham ingest` shows and takes it: long, array<string>, json.
std::string type_name(Type type);

/// Throws kInvalidInput, naming the flag of `ogham ingest` that settles it, if a hint does not fit
/// the input or the input can be read in two ways.
InferredSchema infer_schema(const Survey& survey, const SchemaHints& hints);

}  // namespace ogham
