#include "native/reply.h"

#include <cmath>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "base/number_text.h"
#include "base/time_text.h"
#include "vector/nested_text.h"

namespace ogham::native {
namespace {

using Shape = Layout::Shape;

void append_bytes(std::string_view bytes, Type type, std::string& out) {
  if (type.is_nested()) {
    append_json(Nested(bytes), type, out);
  } else if (type.is_state()) {
    append_json_string(absl::Base64Escape(bytes), out);
  } else {
    append_json_string(bytes, out);
  }
}

void append_double(double value, Type type, std::string& out) {
  const std::string text =
      type == kFloatType ? format_float(static_cast<float>(value)) : format_double(value);
  out += std::isfinite(value) ? text : '"' + text + '"';
}

/// `column` is flat, or a list of flat elements. Booleans and times are integers.
void append_value(const Vector& column, std::size_t row, std::string& out) {
  const Type type = column.type();
  if (column.shape() == Vector::Shape::kList) {
    const std::uint32_t first = column.offsets()[row];
    const std::uint32_t end = column.offsets()[row + 1];
    for (std::uint32_t element = first; element < end; ++element) {
      if (end - first > 1) out += element == first ? '[' : ',';
      append_value(column.elements(), element, out);
    }
    if (end - first > 1) out += ']';
  } else if (is_null_at(column, row)) {
    out += "null";
  } else if (type.storage() == Storage::kString) {
    append_bytes(column.values<std::string_view>()[row], type, out);
  } else if (type.storage() == Storage::kDouble) {
    append_double(column.values<double>()[row], type, out);
  } else {
    out += fmt::format_int(column.values<std::int64_t>()[row]).c_str();
  }
}

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(text, json);
  return json;
}

/// What every shape shares: a list of entries, and rows within them.
class ListWriter : public ReplyWriter {
 public:
  ListWriter(std::vector<Field> fields, Layout layout, std::string& out)
      : fields_(std::move(fields)), layout_(std::move(layout)), out_(out) {
    for (const Field& field : fields_) keys_.push_back(json_string(field.name) + ':');
    out_ += '[';
  }

  void write(const Batch& batch) final {
    columns_.clear();
    for (const Vector& column : batch.columns) columns_.push_back(column.flatten());
    for (std::size_t row = 0; row < batch.rows; ++row) write_row(row);
  }

  void finish() final {
    write_rest();
    out_ += ']';
  }

 protected:
  const Layout& layout() const { return layout_; }
  std::span<const Field> fields() const { return fields_; }
  void append(std::string_view text) { out_ += text; }

  void begin_entry() {
    if (std::exchange(has_entries_, true)) out_ += ',';
  }

  std::optional<Millis> time_at(std::size_t column, std::size_t row) const {
    const Value time = columns_[column].value_at(row);
    return is_null(time) ? std::nullopt : std::optional(std::get<Millis>(time));
  }

  void append_time(std::optional<Millis> time) {
    if (!time || layout_.times_as_millis) {
      out_ += time ? std::to_string(*time) : "null";
      return;
    }
    out_ += '"';
    append_iso_time(out_, *time, layout_.zone);
    out_ += '"';
  }

  void append_object(std::size_t first_column, std::size_t row) {
    out_ += '{';
    for (std::size_t column = first_column; column < columns_.size(); ++column) {
      if (column > first_column) out_ += ',';
      out_ += keys_[column];
      if (layout_.shape == Shape::kTimes) {
        append_time(time_at(column, row));
      } else {
        append_value(columns_[column], row, out_);
      }
    }
    out_ += '}';
  }

  void append_array(std::size_t first_column, std::size_t row) {
    out_ += '[';
    for (std::size_t column = first_column; column < columns_.size(); ++column) {
      if (column > first_column) out_ += ',';
      append_value(columns_[column], row, out_);
    }
    out_ += ']';
  }

 private:
  virtual void write_row(std::size_t row) = 0;
  virtual void write_rest() {}

  std::vector<Field> fields_;
  Layout layout_;
  std::string& out_;
  std::vector<std::string> keys_;
  std::vector<Vector> columns_;
  bool has_entries_ = false;
};

class EntryForEachRow final : public ListWriter {
 public:
  using ListWriter::ListWriter;

 private:
  void write_row(std::size_t row) override {
    const Shape shape = layout().shape;
    begin_entry();
    if (shape == Shape::kArrays || shape == Shape::kBareArrays) {
      append_array(shape == Shape::kArrays ? 0 : 1, row);
      return;
    }
    append(shape == Shape::kEvents ? R"({"version":"v1","timestamp":)" : R"({"timestamp":)");
    append_time(time_at(0, row));
    append(shape == Shape::kEvents ? R"(,"event":)" : R"(,"result":)");
    append_object(1, row);
    append("}");
  }
};

class EntryForEachTime final : public ListWriter {
 public:
  using ListWriter::ListWriter;

 private:
  void write_row(std::size_t row) override {
    const std::optional<Millis> time = time_at(0, row);
    if (is_open_ && time == open_time_) {
      append(",");
    } else {
      close_up_to(time.value_or(kEternity.start));
      open(time);
    }
    append_object(1, row);
  }

  void write_rest() override { close_up_to(kEternity.end); }

  void open(std::optional<Millis> time) {
    begin_entry();
    append(R"({"timestamp":)");
    append_time(time);
    append(R"(,"result":[)");
    is_open_ = true;
    open_time_ = time;
  }

  /// Ends the open list, and writes the empty ones before `time`.
  void close_up_to(Millis time) {
    if (is_open_) append("]}");
    const std::vector<Millis>& buckets = layout().buckets;
    for (; next_bucket_ < buckets.size() && buckets[next_bucket_] <= time; ++next_bucket_) {
      if (buckets[next_bucket_] == time) continue;
      open(buckets[next_bucket_]);
      append("]}");
    }
    is_open_ = false;
  }

  bool is_open_ = false;
  std::optional<Millis> open_time_;
  std::size_t next_bucket_ = 0;
};

class EntryForEachBatch final : public ListWriter {
 public:
  EntryForEachBatch(std::vector<Field> columns, Layout layout, std::string& out)
      : ListWriter(std::move(columns), std::move(layout), out) {
    std::string names;
    std::string types;
    for (const Field& field : fields()) {
      const std::string_view comma = names.empty() ? "" : ",";
      names += fmt::format("{}{}", comma, json_string(field.name));
      types +=
          fmt::format(R"({}{{"name":{},"type":{}}})", comma, json_string(field.name),
                      field.type == kNullType ? "null" : json_string(field.type.native_name()));
    }
    opening_ = fmt::format(R"({{"segmentId":null,"columns":[{}],"events":[)", names);
    closing_ = fmt::format(R"(],"rowSignature":[{}]}})", types);
  }

 private:
  void write_row(std::size_t row) override {
    if (rows_in_entry_ == 0) begin_entry();
    append(rows_in_entry_ == 0 ? std::string_view(opening_) : ",");
    layout().shape == Shape::kScan ? append_object(0, row) : append_array(0, row);
    if (++rows_in_entry_ == layout().batch_rows) write_rest();
  }

  void write_rest() override {
    if (std::exchange(rows_in_entry_, 0) > 0) append(closing_);
  }

  std::string opening_;
  std::string closing_;
  std::size_t rows_in_entry_ = 0;
};

}  // namespace

std::unique_ptr<ReplyWriter> make_reply_writer(std::vector<Field> fields, Layout layout,
                                               std::string& out) {
  if (layout.shape == Shape::kScan || layout.shape == Shape::kCompactedScan) {
    return std::make_unique<EntryForEachBatch>(std::move(fields), std::move(layout), out);
  }
  if (layout.shape == Shape::kLists) {
    return std::make_unique<EntryForEachTime>(std::move(fields), std::move(layout), out);
  }
  return std::make_unique<EntryForEachRow>(std::move(fields), std::move(layout), out);
}

}  // namespace ogham::native
