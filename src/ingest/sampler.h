#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ingest/formula.h"
#include "ingest/sources/context.h"

namespace ogham {

/// What the sampler works with, beside its request.
struct SamplerSurroundings {
  const FileAccess& access;
  std::string scratch_folder;
  std::function<File(const std::string& upload_id)> open_upload;
  Formula::LookUp look_up;
};

/// Answers Druid's sampler request: the first records of a spec's input, each with the row that it
/// gives or the reason why it gives none. It stores nothing. Throws as a task of that spec would.
std::string sample_input(std::string_view request_json, const SamplerSurroundings& around);

}  // namespace ogham
