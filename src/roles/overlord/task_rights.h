#pragma once

#include <string>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "backends/metadata/metadata_store.h"
#include "formats/json_field.h"
#include "net/auth/caller.h"

// What a caller needs in order to submit a task or to see one. These throw kForbidden.

namespace ogham {

/// For all that a task of any type reads and writes.
void check_may_submit(const Caller& caller, std::string_view task_json, MetadataStore& metadata);

/// For Druid's JSON of an input source.
void check_may_read_source(const Caller& caller, const JsonField& source);

/// Plans a SQL task as far as the caller can see, and throws whatever would make it fail before it
/// reads a row.
void check_statement(const Caller& caller, const boost::json::value& task, MetadataStore& metadata);

/// Throws kNotFound if there is none.
TaskRecord readable_task(const Caller& caller, MetadataStore& metadata, const std::string& id);

}  // namespace ogham
