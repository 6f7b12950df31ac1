#include "formats/record_reader.h"
#include "target.h"

namespace ogham {

std::vector<std::string> sample_inputs() {
  return {"t,s,n\r\n2024-01-01,\"a,\"\"b\"\"\nc\",1.5\n\n2024-01-02,é|d,\n", "t\ts\n1\ta|b\n",
          "{\"t\": 1, \"s\": \"\\u00e9\"}\n{\"n\": -1e3, \"l\": [1, null], \"o\": {\"a\": true}}\n",
          "[\n  {\"t\": 1},\n  {\"s\": \"}\"}\n]"};
}

/// In the format that it looks like, and in blocks so small that records are cut.
void consume(std::string_view input) {
  constexpr std::size_t kBlockBytes = 64;
  static WorkerPool pool(1);
  const InputFile file = {.name = "input", .open = [=] { return stream_text(std::string(input)); }};
  const DelimitedFormat tabs = {.delimiter = "\t", .quoted = false, .list_delimiter = "|"};
  const InputFormat format = input.starts_with('{') || input.starts_with('[')
                                 ? InputFormat(JsonFormat())
                                 : (input.contains('\t') ? tabs : DelimitedFormat());
  RecordReader reader({file}, format, [](std::string_view) { return true; }, kBlockBytes);
  while (reader.read(pool, 4, [](std::size_t, RecordBlock&) { return true; }).blocks > 0) {
  }
}

}  // namespace ogham
