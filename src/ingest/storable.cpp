#include "ingest/storable.h"

#include "base/error.h"

namespace ogham {

Vector storable(const Vector& values, const Field& field) {
  if (!values.is_multi_value() || field.type == kStringType) return values;
  if (values.elements().size() == values.size()) return values.elements();
  fail(ErrorKind::kInvalidInput,
       "\"{}\" is made from a multi-value string, and has several values in a row, which a {} "
       "cannot store. Keep it as text, or make it an array with MV_TO_ARRAY.",
       field.name, field.type.sql_name());
}

}  // namespace ogham
