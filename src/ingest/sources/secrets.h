#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/json_field.h"
#include "ingest/file_access.h"

namespace ogham {

/// Throws kForbidden unless the environment variable is among those `allowed`.
std::string read_allowed_variable(const std::string& name, std::span<const std::string> allowed);

/// Druid's PasswordProvider: text, or the name of an environment variable.
class SpecSecret {
 public:
  SpecSecret() = default;
  explicit SpecSecret(const JsonField& given);

  bool is_given() const { return !text_.empty(); }

  /// Throws kForbidden for a variable that is not listed, and kInvalidInput. No message holds it.
  std::string reveal(const FileAccess& access) const;

 private:
  std::string text_;
  bool names_variable_ = false;
};

/// Hides the secrets of any JSON within text, as EXTERN takes it, even if the text is cut short.
std::string redact_text(std::string text);

/// A task's JSON as it may be shown: without its sources' secrets, whether in a spec or in SQL.
std::string redact_task(std::string_view task_json);

}  // namespace ogham
