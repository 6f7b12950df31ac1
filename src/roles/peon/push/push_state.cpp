#include "roles/peon/push/push_state.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/compile.h>

#include "formats/json_field.h"
#include "roles/peon/push/push_spec.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::int64_t kStateVersion = 1;

Receipt decode_receipt(const json::array& fields) {
  const auto number = [&](std::size_t index) {
    return fields.at(index).to_number<std::uint64_t>();
  };
  return {.key = number(0),
          .text = number(1),
          .position = fields.at(2).as_int64(),
          .counts = {.processed = number(3),
                     .processed_with_error = number(4),
                     .thrown_away = number(5),
                     .unparseable = number(6),
                     .bytes = number(7)}};
}

}  // namespace

const Receipt* Receipts::find(std::uint64_t key) const {
  const auto found = numbers_.find(key);
  return found == numbers_.end() ? nullptr : &receipts_[found->second - forgotten_];
}

void Receipts::add(const Receipt& receipt) {
  numbers_[receipt.key] = forgotten_ + receipts_.size();
  receipts_.push_back(receipt);
}

void Receipts::keep_latest(std::size_t count) {
  for (; receipts_.size() > count; ++forgotten_) {
    // A key that was used again, after it had once been forgotten, belongs to the later batch.
    const auto oldest = numbers_.find(receipts_.front().key);
    if (oldest->second == forgotten_) numbers_.erase(oldest);
    receipts_.pop_front();
  }
}

// Pushes wait for this, so the receipts are written without a tree of values.
std::string encode_state(const PushState& state) {
  std::string text =
      fmt::format(R"({{"version":{},"nextFile":{},"spec":{},"receipts":[)", kStateVersion,
                  state.next_file, json::serialize(json::string_view(state.spec_json)));
  for (const auto& [key, body, position, counts] : state.receipts.all()) {
    text += fmt::format(FMT_COMPILE("[{},{},{},{},{},{},{},{}],"), key, body, position,
                        counts.processed, counts.processed_with_error, counts.thrown_away,
                        counts.unparseable, counts.bytes);
  }
  if (text.ends_with(',')) text.pop_back();
  return text + "]}";
}

PushState decode_state(std::string_view json) {
  if (json.empty()) return {.spec_json = std::string(PushSpec::kNone)};
  const json::value root = parse_json(json, "The stream's stored state");
  const JsonField fields(&root, "state");
  if (const std::int64_t version = fields["version"].integer(); version != kStateVersion) {
    fail(ErrorKind::kUnsupported,
         "The stream's stored state has version {}, which needs a newer Ogham.", version);
  }
  PushState state = {.next_file = fields["nextFile"].integer(), .spec_json = fields["spec"].text()};
  for (const json::value& receipt : root.at("receipts").as_array()) {
    state.receipts.add(decode_receipt(receipt.as_array()));
  }
  return state;
}

}  // namespace ogham
