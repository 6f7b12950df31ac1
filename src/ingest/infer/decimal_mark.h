#pragma once

#include "formats/input_format.h"
#include "ingest/infer/schema.h"
#include "ingest/infer/survey.h"

namespace ogham {

/// The decimal mark of files that were surveyed without one; 0 if their numbers need none. Throws
/// kInvalidInput, naming the flags that settle it, if the numbers can be read in two ways.
char infer_decimal_mark(const Survey& survey, const DelimitedFormat& format,
                        const SchemaHints& hints);

}  // namespace ogham
