#include "formats/byte_stream.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <span>
#include <utility>
#include <vector>

#define ZLIB_CONST
#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/number_text.h"
#include "formats/input_format.h"

namespace ogham {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kInputBufferBytes = 128 * 1024;
constexpr std::uint64_t kRatioJudgedAfterBytes = std::uint64_t{1} << 30;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view kind;
};

constexpr std::array<Signature, 5> kUnreadable = {{
    {0, "PK\x03\x04", "a zip archive or a spreadsheet"},
    {4, "1AY&SY", "compressed with bzip2"},
    {0, "\xFD\x37zXZ", "compressed with xz"},
    {0, "\x04\x22\x4D\x18", "compressed with lz4"},
    {0, "\xFF\x06\0\0sNaPpY"sv, "compressed with Snappy"},
}};

class FileStream final : public ByteStream {
 public:
  explicit FileStream(File file) : file_(std::move(file)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    read_ahead();
    const std::size_t count = file_.read(buffer, capacity);
    bytes_read_ += count;
    return count;
  }

  const File* file() const override { return &file_; }

 private:
  /// A load reads in bursts, between which the disk would rest.
  void read_ahead() {
    constexpr std::size_t kStepBytes = std::size_t{1} << 20;
    constexpr std::size_t kAheadBytesMax = 32 * kStepBytes;
    for (; bytes_asked_ < bytes_read_ + std::min(bytes_read_, kAheadBytesMax);
         bytes_asked_ += kStepBytes) {
      ::posix_fadvise(file_.descriptor(), static_cast<off_t>(bytes_asked_), kStepBytes,
                      POSIX_FADV_WILLNEED);
    }
  }

  File file_;
  std::size_t bytes_read_ = 0;
  std::size_t bytes_asked_ = 0;
};

/// Some text, and then another stream if there is one.
class PrefixedStream final : public ByteStream {
 public:
  PrefixedStream(std::string prefix, std::unique_ptr<ByteStream> rest)
      : prefix_(std::move(prefix)), rest_(std::move(rest)) {}

  std::size_t read(char* buffer, std::size_t capacity) override {
    const std::size_t count = prefix_.copy(buffer, capacity, position_);
    position_ += count;
    return rest_ ? count + rest_->read(buffer + count, capacity - count) : count;
  }

 private:
  std::string prefix_;
  std::size_t position_ = 0;
  std::unique_ptr<ByteStream> rest_;
};

/// The loop that codecs share. A file may hold any number of frames, and must end where one does.
class Decompressor : public ByteStream {
 public:
  Decompressor(std::unique_ptr<ByteStream> stored, std::string name)
      : stored_(std::move(stored)), name_(std::move(name)) {}

  std::size_t read(char* buffer, std::size_t capacity) final {
    std::span<char> output(buffer, capacity);
    while (!output.empty()) {
      if (input_.empty()) refill();
      const bool starved = input_.empty();
      if (starved && between_frames_) break;
      const std::size_t room = output.size();
      between_frames_ = step(input_, output);
      if (starved && !between_frames_ && output.size() == room) fail_damaged("it is cut short");
    }
    const std::size_t count = capacity - output.size();
    check_ratio(count);
    return count;
  }

 protected:
  /// Drops what it reads and writes from the front of each. True if it has finished a frame.
  virtual bool step(std::string_view& input, std::span<char>& output) = 0;

  [[noreturn]] void fail_damaged(std::string_view cause) const {
    fail(ErrorKind::kInvalidInput, "Cannot decompress {} as {}: {}. Copy or compress it again.",
         name_, compression(), cause);
  }

 private:
  void refill() {
    input_ = {buffer_.data(), stored_->read(buffer_.data(), buffer_.size())};
    bytes_in_ += input_.size();
  }

  void check_ratio(std::size_t count) {
    bytes_out_ += count;
    if (bytes_out_ <= kRatioJudgedAfterBytes ||
        bytes_out_ / limits().decompression_ratio <= bytes_in_)
      return;
    fail(ErrorKind::kResourceLimit,
         "{} expands to more than {} times its size (limits.decompression_ratio). If that is "
         "right, decompress it first.",
         name_, limits().decompression_ratio);
  }

  std::unique_ptr<ByteStream> stored_;
  std::string name_;
  std::vector<char> buffer_ = std::vector<char>(kInputBufferBytes);
  std::string_view input_;
  bool between_frames_ = false;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
};

class GzipStream final : public Decompressor {
 public:
  GzipStream(std::unique_ptr<ByteStream> stored, std::string name)
      : Decompressor(std::move(stored), std::move(name)) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&state_, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state_); }

  std::string_view compression() const override { return "gzip"; }

 protected:
  bool step(std::string_view& input, std::span<char>& output) override {
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(output.data());
    state_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      fail_damaged(state_.msg != nullptr ? state_.msg : zError(status));
    }
    input.remove_prefix(input.size() - state_.avail_in);
    output = output.last(state_.avail_out);
    if (status == Z_STREAM_END) inflateReset(&state_);
    return status == Z_STREAM_END;
  }

 private:
  z_stream state_{};
};

class ZstdStream final : public Decompressor {
 public:
  ZstdStream(std::unique_ptr<ByteStream> stored, std::string name)
      : Decompressor(std::move(stored), std::move(name)) {
    if (!state_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_.get(), ZSTD_d_windowLogMax,
                           std::bit_width(limits().decompression_window_bytes) - 1);
  }

  std::string_view compression() const override { return "zstd"; }

 protected:
  bool step(std::string_view& input, std::span<char>& output) override {
    ZSTD_inBuffer in{.src = input.data(), .size = input.size(), .pos = 0};
    ZSTD_outBuffer out{.dst = output.data(), .size = output.size(), .pos = 0};
    const std::size_t status = ZSTD_decompressStream(state_.get(), &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      fail_damaged(fmt::format("its window is larger than {} (limits.decompression_window)",
                               format_bytes(limits().decompression_window_bytes)));
    }
    if (ZSTD_isError(status) != 0) fail_damaged(ZSTD_getErrorName(status));
    input.remove_prefix(in.pos);
    output = output.subspan(out.pos);
    return status == 0;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> state_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

bool starts_as_zstd(std::string_view start) {
  // Parallel compressors begin with a frame that is to be skipped.
  return start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18");
}

}  // namespace

std::unique_ptr<ByteStream> stream_file(File file) {
  return std::make_unique<FileStream>(std::move(file));
}

std::unique_ptr<ByteStream> stream_text(std::string text) {
  return std::make_unique<PrefixedStream>(std::move(text), nullptr);
}

std::unique_ptr<ByteStream> decompress(std::unique_ptr<ByteStream> stored, std::string name) {
  std::string start(kColumnarSignatureBytes, '\0');
  start.resize(stored->read(start.data(), start.size()));
  auto whole = std::make_unique<PrefixedStream>(start, std::move(stored));
  if (start.starts_with("\x1F\x8B"))
    return std::make_unique<GzipStream>(std::move(whole), std::move(name));
  if (starts_as_zstd(start)) return std::make_unique<ZstdStream>(std::move(whole), std::move(name));

  if (const std::optional<ColumnarFormat> format = ColumnarFormat::recognise(start)) {
    fail(ErrorKind::kInvalidInput, "{} is not text, but has the format {}.", name, format->name());
  }
  for (const Signature& signature : kUnreadable) {
    if (start.find(signature.bytes) != signature.offset) continue;
    fail(ErrorKind::kUnsupported,
         "{} is {}. Ogham reads JSON, CSV and TSV text, plain or compressed with gzip or zstd, and "
         "Parquet, ORC and Arrow.",
         name, signature.kind);
  }
  return whole;
}

}  // namespace ogham
