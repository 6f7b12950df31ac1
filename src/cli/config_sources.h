#pragma once

#include <string>
#include <vector>

#include "cli/config.h"

namespace ogham {

/// The file's, unless `path` is empty, and then those that override them: OGHAM_METADATA_PASSWORD
/// sets metadata.password, and so on, with lists separated by commas. Throws kInvalidInput, with
/// the line, if the file is not TOML.
std::vector<Setting> settings_in_file_and_environment(const std::string& path);

}  // namespace ogham
