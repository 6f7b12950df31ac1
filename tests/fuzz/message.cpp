#include "protocol/message.h"

#include "protocol/frames.h"
#include "protocol/notices.h"
#include "protocol/task_calls.h"
#include "target.h"
#include "vector/vector_builder.h"

namespace ogham {
namespace {

using Message = std::variant<FragmentCall, Batch, TaskAction, LoadQueue, SegmentPage>;

Vector vector_of(Type type, const Value& value) {
  VectorBuilder builder(type);
  builder.append_value(value);
  builder.append_value({});
  return builder.finish();
}

}  // namespace

std::vector<std::string> sample_inputs() {
  const Batch batch = {.columns = {vector_of(kStringType, "a"), vector_of(kDoubleType, 1.5)},
                       .rows = 2};
  return {encode_message<Message>(FragmentCall{.slices = {{}}, .pin = "a"}),
          encode_message<Message>(batch),
          encode_message<Message>(TaskAction{.task_id = "a", .request = PublishSegments()}),
          encode_message<Message>(LoadQueue()), encode_message<Message>(SegmentPage())};
}

/// What has been decoded is encoded again, which reads all of it.
void consume(std::string_view input) {
  auto message = decode_message<Message>(input);
  encode_message(message);
  if (auto* call = std::get_if<FragmentCall>(&message)) unpack(std::move(call->fragment));
}

}  // namespace ogham
