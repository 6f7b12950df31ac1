#include "roles/broker/query_options.h"

#include "base/random_id.h"
#include "base/text_cursor.h"
#include "formats/json_field.h"

namespace ogham {
namespace {

constexpr std::size_t kQueryIdBytesMax = 1024;

IndexUse read_index_use(const JsonField& field) {
  const std::string choice = ascii_lower(field.text_or("auto"));
  if (choice == "auto") return IndexUse::kByCost;
  if (choice == "always") return IndexUse::kAlways;
  if (choice == "never") return IndexUse::kNever;
  field.reject("auto, always or never");
}

}  // namespace

QueryOptions read_query_options(const JsonField& context, std::string_view id_key) {
  QueryOptions options;
  if (const JsonField id = context[id_key]; !id.is_null()) {
    options.id = id.scalar_text();
    if (options.id.size() > kQueryIdBytesMax) id.reject("at most 1,024 bytes");
  }
  if (options.id.empty()) options.id = random_id();
  options.timeout = context["timeout"].integer_or(options.timeout, 0);
  if (!context["priority"].is_null()) options.priority = context["priority"].integer();
  if (const JsonField bytes = context["maxMemoryBytes"]; !bytes.is_null()) {
    options.memory_bytes = bytes.integer(0);
  }
  options.index_use = read_index_use(context["indexUse"]);
  options.use_cache = context["useCache"].flag_or(true);
  options.populate_cache = context["populateCache"].flag_or(true);
  options.allow_partial_results = context["allowPartialResults"].flag_or(false);
  return options;
}

}  // namespace ogham
