#include "formats/encoding.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <iconv.h>

#include "base/error.h"
#include "base/text_cursor.h"
#include "formats/excerpt.h"

namespace ogham {
namespace {

constexpr std::size_t kStepBytes = 64 * 1024;
constexpr std::size_t kGrowthMax = 16;  // Of one byte, as UTF-8.

using Converter = std::unique_ptr<std::remove_pointer_t<iconv_t>, decltype(&iconv_close)>;

Converter open_converter(const std::string& encoding) {
  // After a slash, a name asks iconv to drop or replace what it cannot convert.
  if (!encoding.empty() && !encoding.contains('/')) {
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) != -1) return {opened, iconv_close};
  }
  fail(ErrorKind::kUnsupported,
       "There is no encoding named \"{}\". Some are UTF-16, GBK, Shift_JIS and Windows-1252.",
       excerpt(encoding));
}

class DecodedStream final : public ByteStream {
 public:
  DecodedStream(std::unique_ptr<ByteStream> text, std::string encoding, std::string name)
      : text_(std::move(text)), encoding_(std::move(encoding)), name_(std::move(name)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    while (decoded_.size() < capacity && !at_end_) decode_more();
    const std::size_t count = decoded_.copy(buffer, capacity);
    decoded_.erase(0, count);
    return count;
  }

  std::string_view compression() const override { return text_->compression(); }

 private:
  void decode_more() {
    const std::size_t kept = pending_.size();
    pending_.resize(kept + kStepBytes);
    const std::size_t count = text_->read(pending_.data() + kept, kStepBytes);
    pending_.resize(kept + count);
    at_end_ = count < kStepBytes;

    char* input = pending_.data();
    std::size_t input_left = pending_.size();
    char* output = converted_.data();
    std::size_t room = converted_.size();
    iconv(converter_.get(), &input, &input_left, &output, &room);
    const bool is_bad = input_left > 0 && (at_end_ || errno == EILSEQ);
    if (at_end_) iconv(converter_.get(), nullptr, nullptr, &output, &room);
    decoded_.append(converted_.data(), output);
    line_ += std::count(converted_.data(), output, '\n');
    if (is_bad) {
      fail(ErrorKind::kInvalidInput, "{}, line {}: the text is not {}.", name_, line_, encoding_);
    }
    pending_.erase(0, pending_.size() - input_left);
  }

  std::unique_ptr<ByteStream> text_;
  std::string encoding_;
  std::string name_;
  Converter converter_ = open_converter(encoding_);
  std::string pending_;  // Ends within a character.
  std::string converted_ = std::string(kGrowthMax * kStepBytes, '\0');
  std::string decoded_;
  std::int64_t line_ = 1;
  bool at_end_ = false;
};

}  // namespace

void check_encoding(const std::string& encoding) {
  open_converter(encoding);
}

std::unique_ptr<ByteStream> decode(std::unique_ptr<ByteStream> text, const std::string& encoding,
                                   std::string name) {
  if (encoding.empty() || equal_ignoring_case(encoding, "UTF-8")) return text;
  return std::make_unique<DecodedStream>(std::move(text), encoding, std::move(name));
}

}  // namespace ogham
