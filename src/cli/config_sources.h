#pragma once

#include <string>
#include <vector>

#include "cli/config.h"

namespace ogham {

/// Throws kInvalidInput, with the line, if the file is not TOML.
std::vector<Setting> settings_in_file(const std::string& path);

/// OGHAM_METADATA_PASSWORD sets metadata.password, and so on. Lists are separated by commas.
std::vector<Setting> settings_in_environment();

}  // namespace ogham
