#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include <boost/json/fwd.hpp>

#include "formats/json_field.h"
#include "vector/type.h"

// Types and values between Avatica's terms and Ogham's.

namespace ogham::avatica {

/// What the driver is told of a statement.
boost::json::object make_signature(std::string_view sql, std::span<const Field> fields,
                                   std::size_t parameters);

/// One of Avatica's typed values as a parameter of the SQL API. Throws kInvalidInput.
boost::json::object to_parameter(const JsonField& typed_value);

}  // namespace ogham::avatica
