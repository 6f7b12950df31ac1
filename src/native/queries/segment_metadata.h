#pragma once

#include <functional>
#include <string>

#include "native/query.h"

namespace ogham::native {

/// As answer() does for the other types of query.
void write_segment_metadata(const JsonField& query, const Host& host, std::string& text,
                            const std::function<void()>& pause);

}  // namespace ogham::native
