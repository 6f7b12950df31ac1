#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "expr/expr.h"
#include "formats/byte_stream.h"
#include "formats/json_field.h"
#include "ingest/input_source.h"
#include "ingest/metric_source.h"

// Druid's input source of type druid, which loads the rows of a datasource again.

namespace ogham {

DruidSource parse_druid_source(const JsonField& given);

/// Throws kUnsupported if a metric would take the Base64 of a stored sketch or state for a value.
void check_metric_inputs(const DruidSource& source, std::span<const MetricSource> metrics,
                         StoredData& stored);

/// The rows as lines of JSON, so that every part of a spec treats them as it does a file's. The
/// time is in milliseconds, and a sketch in Base64. The arguments must outlive the stream.
std::unique_ptr<ByteStream> stream_rows(const DruidSource& source,
                                        const TaskEnvironment& environment);

/// NULL if there is none of that name.
Expr column_named(std::span<const Field> fields, std::string_view name);

/// Druid's filter over these columns; TRUE for null.
Expr bind_stored_filter(const JsonField& filter, std::span<const Field> fields,
                        const StoredData& stored);

}  // namespace ogham
