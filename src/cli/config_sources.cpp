#include "cli/config_sources.h"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text_cursor.h"
#include "cli/config_keys.h"

namespace ogham {
namespace {

std::string scalar_text(const toml::node& node, const std::string& source) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  fail(ErrorKind::kInvalidInput, "{} must be text in quotation marks, a whole number or a boolean.",
       source);
}

void add_settings(const toml::table& table, const std::string& prefix, const std::string& path,
                  std::vector<Setting>& settings) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (const toml::table* inner = node.as_table()) {
      add_settings(*inner, key + ".", path, settings);
      continue;
    }
    Setting setting = {
        .key = key, .source = fmt::format("{} ({}, line {})", key, path, node.source().begin.line)};
    if (const toml::array* list = node.as_array()) {
      for (const toml::node& item : *list)
        setting.texts.push_back(scalar_text(item, setting.source));
    } else {
      setting.texts = {scalar_text(node, setting.source)};
    }
    settings.push_back(std::move(setting));
  }
}

/// The key that a variable names, if it begins with a section.
std::optional<std::string> key_named_by(std::string_view variable,
                                        const std::vector<ConfigKey>& keys) {
  if (!variable.starts_with("OGHAM_")) return std::nullopt;
  const std::string rest = ascii_lower(variable.substr(variable.find('_') + 1));
  for (const ConfigKey& key : keys) {
    const std::string section(key.name.substr(0, key.name.find('.')));
    if (rest.starts_with(section + "_")) return section + "." + rest.substr(section.size() + 1);
  }
  return std::nullopt;
}

std::vector<Setting> settings_in_file(const std::string& path) {
  File::open_for_reading(path);  // For its error, which gives the cause.
  std::vector<Setting> settings;
  try {
    add_settings(toml::parse_file(path), "", path, settings);
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::kInvalidInput, "{} is not valid TOML, at line {}: {}.", path,
         error.source().begin.line, error.description());
  }
  return settings;
}

std::vector<Setting> settings_in_environment() {
  Config unused;
  const std::vector<ConfigKey> keys = keys_of(unused);
  std::vector<Setting> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view variable = assignment.substr(0, assignment.find('='));
    const std::optional<std::string> name = key_named_by(variable, keys);
    if (!name) continue;
    const std::string_view value = assignment.substr(assignment.find('=') + 1);
    Setting setting = {
        .key = *name, .texts = {std::string(value)}, .source = std::string(variable)};
    const auto key = std::ranges::find(keys, *name, &ConfigKey::name);
    if (key != keys.end() && key->is_list()) {
      setting.texts = value | std::views::split(',') | std::ranges::to<std::vector<std::string>>();
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

}  // namespace

std::vector<Setting> settings_in_file_and_environment(const std::string& path) {
  std::vector<Setting> settings;
  if (!path.empty()) settings = settings_in_file(path);
  settings.append_range(settings_in_environment());
  return settings;
}

}  // namespace ogham
