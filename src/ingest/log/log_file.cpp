#include "ingest/log/log_file.h"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "segment/bytes.h"

namespace ogham {
namespace {

constexpr std::string_view kMagic = "OGHAMLOG";
constexpr std::uint32_t kFormatVersion = 1;
constexpr std::uint32_t kSealedFlag = 1;
constexpr std::size_t kChecksumBytes = sizeof(std::uint64_t);
constexpr std::size_t kHeaderBytes = 40;
constexpr std::size_t kRecordHeadBytes = 40;

std::string with_checksum(std::string bytes) {
  append_word(bytes, hash_bytes(bytes));
  return bytes;
}

bool has_its_checksum(std::string_view bytes) {
  const std::string_view checked = bytes.substr(0, bytes.size() - kChecksumBytes);
  return hash_bytes(checked) == load_word<std::uint64_t>(&bytes[checked.size()]);
}

std::string encode_header(const LogHeader& header) {
  std::string bytes(kMagic);
  append_word(bytes, kFormatVersion);
  append_word(bytes, header.sealed ? kSealedFlag : 0);
  append_word(bytes, header.first_position);
  append_word(bytes, header.synced_bytes);
  return with_checksum(std::move(bytes));
}

LogHeader decode_header(std::string_view bytes, const std::string& path) {
  if (bytes.size() < kHeaderBytes || !bytes.starts_with(kMagic) || !has_its_checksum(bytes)) {
    fail(ErrorKind::kCorrupt, "The log {} is damaged in its header, or is not a log.", path);
  }
  ByteReader reader(bytes.substr(kMagic.size()));
  if (const auto version = reader.word<std::uint32_t>(); version != kFormatVersion) {
    fail(ErrorKind::kUnsupported, "The log {} has format version {}, which needs a newer Ogham.",
         path, version);
  }
  const auto flags = reader.word<std::uint32_t>();
  return {.first_position = reader.word<std::int64_t>(),
          .synced_bytes = reader.word<std::uint64_t>(),
          .sealed = (flags & kSealedFlag) != 0};
}

/// All of it but the body.
std::string encode_record_start(const LogRecord& record, std::int64_t position) {
  std::string head;
  append_word(head, position);
  append_word(head, static_cast<std::uint32_t>(record.label.size()));
  append_word(head, static_cast<std::uint32_t>(record.body.size()));
  append_word(head, hash_bytes(record.label));
  append_word(head, hash_bytes(record.body));
  return with_checksum(std::move(head)) + record.label;
}

File open_for_writing(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) fail_io("open", path);
  return {descriptor, path};
}

void sync_data(const File& file) {
  if (::fdatasync(file.descriptor()) != 0) fail_io("sync", file.path());
}

/// For a step that is worth trying, and whose failure is made good later.
template <typename Step>
void try_to(const Step& step) {
  try {
    step();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

LogReader::LogReader(const std::string& path)
    : file_(File::open_for_reading(path)),
      size_(file_.size()),
      header_(decode_header(read_bytes(kHeaderBytes), path)),
      offset_(kHeaderBytes),
      position_(header_.first_position) {}

std::optional<LogRecord> LogReader::next() {
  const bool was_synced = offset_ < header_.synced_bytes;
  if (ended_ || (header_.sealed && !was_synced)) return std::nullopt;

  LogRecord record;
  const std::string_view fault = read_record(record);
  if (fault.empty()) {
    offset_ += kRecordHeadBytes + record.label.size() + record.body.size();
    ++position_;
    return record;
  }
  if (was_synced) {
    fail(
        ErrorKind::kCorrupt,
        "The log {} is damaged at byte {} of the {} that were synced: the batch at position {} {}.",
        file_.path(), offset_, header_.synced_bytes, position_, fault);
  }
  ended_ = true;
  return std::nullopt;
}

std::string_view LogReader::read_record(LogRecord& record) {
  constexpr std::string_view kCutShort = "is cut short";
  constexpr std::string_view kAltered = "does not match its checksum";

  const std::string head = read_bytes(kRecordHeadBytes);
  if (head.size() < kRecordHeadBytes) return kCutShort;
  if (!has_its_checksum(head)) return kAltered;
  ByteReader fields(head);
  if (fields.word<std::int64_t>() != position_) return "bears another position";
  const std::uint64_t label_bytes = fields.word<std::uint32_t>();
  const std::uint64_t body_bytes = fields.word<std::uint32_t>();
  if (offset_ + kRecordHeadBytes + label_bytes + body_bytes > size_) return kCutShort;

  record = {.label = read_bytes(label_bytes), .body = read_bytes(body_bytes)};
  if (hash_bytes(record.label) != fields.word<std::uint64_t>()) return kAltered;
  if (hash_bytes(record.body) != fields.word<std::uint64_t>()) return kAltered;
  return {};
}

std::string LogReader::read_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file_.read(bytes.data(), count));
  return bytes;
}

LogAppender::LogAppender(File file, LogHeader header, std::int64_t position)
    : file_(std::move(file)), header_(header), position_(position) {}

LogAppender LogAppender::create(const std::string& path, std::int64_t first_position) {
  const LogHeader header = {.first_position = first_position, .synced_bytes = kHeaderBytes};
  File draft = File::create(path + ".new");
  draft.write(encode_header(header));
  draft.sync();
  rename_file(draft.path(), path);
  sync_directory(path.substr(0, path.rfind('/')));
  return {open_for_writing(path), header, first_position};
}

LogAppender LogAppender::resume(const LogReader& reader) {
  LogHeader header = reader.header_;
  header.synced_bytes = reader.offset_;
  LogAppender appender(open_for_writing(reader.file_.path()), header, reader.position_);
  appender.cut_tail();
  try_to([&] { appender.write_at(0, encode_header(header)); });
  return appender;
}

void LogAppender::append(std::span<const LogRecord* const> records) {
  ensure(!header_.sealed, "an append to a sealed log");
  if (has_tail_) cut_tail();

  std::uint64_t end = header_.synced_bytes;
  std::int64_t position = position_;
  try {
    for (const LogRecord* record : records) {
      const std::string start = encode_record_start(*record, position++);
      write_at(end, start);
      write_at(end + start.size(), record->body);
      end += start.size() + record->body.size();
    }
    sync_data(file_);
  } catch (...) {
    // A second sync could succeed without having written these bytes, so they must go.
    has_tail_ = true;
    try_to([this] { cut_tail(); });
    throw;
  }
  header_.synced_bytes = end;
  position_ = position;
  // The next sync takes this to the disk. A header that lags loses no record.
  try_to([this] { write_at(0, encode_header(header_)); });
}

void LogAppender::seal() {
  header_.sealed = true;
  write_at(0, encode_header(header_));
  sync_data(file_);
}

void LogAppender::write_at(std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(file_.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno != EINTR) fail_io("write", file_.path());
    if (count <= 0) continue;
    bytes.remove_prefix(count);
    offset += count;
  }
}

void LogAppender::cut_tail() {
  if (::ftruncate(file_.descriptor(), static_cast<off_t>(header_.synced_bytes)) != 0) {
    fail_io("shorten", file_.path());
  }
  sync_data(file_);
  has_tail_ = false;
}

}  // namespace ogham
