#include "roles/peon/push/push_routes.h"

#include <algorithm>
#include <utility>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "backends/metrics.h"
#include "base/number_text.h"
#include "formats/excerpt.h"
#include "ingest/task_progress.h"
#include "roles/peon/push/intake.h"
#include "roles/peon/push/time_column.h"
#include "roles/push_api.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::size_t kIntakeShareOfMemory = 8;
constexpr Millis kFlushTimeoutMillis = 5 * kMillisPerMinute;
constexpr std::size_t kSpecBytesMax = std::size_t{4} << 20;

json::object to_json(const RejectedRow& row) {
  return {
      {"line", row.line}, {"fate", row.fate_name()}, {"cause", row.cause}, {"input", row.input}};
}

json::value text_or_null(std::string_view text) {
  return text.empty() ? json::value() : json::value(text);
}

Counter pushed_rows({"ogham_pushed_rows_total", "Pushed rows that were acknowledged as stored."});

std::string receipt_json(const PushedBatch& batch) {
  const TimeColumn time =
      batch.spec->time_column().value_or(batch.label.time_column.value_or(TimeColumn()));
  json::object reply = counts_json(batch.receipt.counts);
  reply["position"] = batch.receipt.position;
  reply["duplicate"] = batch.is_repeat;
  reply["timeColumn"] = text_or_null(time.name);
  reply["timeFormat"] = text_or_null(time.format);
  json::array& rejects = reply["rejectedRows"].emplace_array();
  for (const RejectedRow& row : batch.rows.rejects) rejects.push_back(to_json(row));
  return json::serialize(reply);
}

void reply_with_status(HttpExchange& exchange, const PushHost& host, const PushStream& stream) {
  const auto [running, trouble] = stream.status();
  json::object reply = describe_log(stream.place());
  reply["host"] = host.address();
  reply["state"] = running ? "RUNNING" : "RECOVERING";
  reply["trouble"] = text_or_null(trouble);
  if (running) {
    reply["position"] = running->position;
    reply["publishedPosition"] = running->published_position;
    reply["sequences"] = {{"open", running->is_open ? 1 : 0},
                          {"publishing", running->node.unpublished},
                          {"handingOff", running->node.handing_off}};
    reply["rowStats"] = counts_json(running->node.counts);
  }
  exchange.reply(200, kJsonMedia, json::serialize(reply));
}

std::optional<TimeColumn> choose_time_column(const HttpExchange& exchange, const PushSpec& spec,
                                             const PushedBatch& batch) {
  const std::optional<std::string> name = exchange.query_parameter("timeColumn");
  const std::optional<std::string> format = exchange.query_parameter("timeFormat");
  if (spec.time_column()) {
    // It is logged, since the spec may be removed before the batch's turn comes.
    if (!name && !format) return spec.time_column();
    fail(ErrorKind::kInvalidInput,
         "The datasource's spec has a timestampSpec, so leave out timeColumn and timeFormat.");
  }
  if (!is_valid_utf8(name.value_or("")) || !is_valid_utf8(format.value_or(""))) {
    fail(ErrorKind::kInvalidInput, "timeColumn and timeFormat must be UTF-8.");
  }
  if (name) check_column_name(*name);
  std::optional<TimeColumn> column =
      find_time_column(batch.text(), {.only_lines = batch.label.only_lines}, name);
  if (format) {
    column = {.name = column ? column->name : "timestamp", .format = TimeFormat(*format).name()};
  }
  return column;
}

/// Returns the reply, so that the room is free again before the client can send its next batch.
std::string push(HttpExchange& exchange, PushHost& host, PushStream& stream, Intake& intake) {
  Intake::Share share(intake);
  PushedBatch batch;
  std::shared_ptr<const PushSpec> spec = stream.spec();
  stream.await_room();
  receive_batch(exchange, share, batch);
  batch.label.arrived_at = current_time();
  batch.label.time_column = choose_time_column(exchange, *spec, batch);
  batch.record.label = encode_label(batch.label);
  batch.read(std::move(spec), host.resources().pool);
  stream.push(batch);
  if (!batch.is_repeat) {
    pushed_rows.add({{"datasource", stream.place().datasource}},
                    batch.receipt.counts.processed + batch.receipt.counts.processed_with_error);
  }
  if (stream.is_due_to_close()) host.wake();
  return receipt_json(batch);
}

void flush(HttpExchange& exchange, PushHost& host, PushStream& stream) {
  const std::optional<std::string> given = exchange.query_parameter("timeout");
  const Millis timeout = given ? parse_long(*given).value_or(-1) : kFlushTimeoutMillis;
  if (timeout < 0) fail(ErrorKind::kInvalidInput, "timeout must be a number of milliseconds.");

  const Stopwatch waited;
  stream.flush([&] {
    host.resources().stopping.check();
    if (exchange.client_gone()) fail(ErrorKind::kCancelled, "The client has gone.");
    if (timeout == 0 || waited.millis() < timeout) return;
    fail(ErrorKind::kTimeout, "The rows were not handed off within {} ms, but the work goes on. {}",
         timeout, stream.status().trouble);
  });
  reply_with_status(exchange, host, stream);
}

std::shared_ptr<const PushSpec> read_spec(HttpExchange& exchange, const std::string& datasource) {
  const std::string body = exchange.read_body();
  if (body.size() > kSpecBytesMax) {
    fail(ErrorKind::kResourceLimit, "A spec can have at most {}.", format_bytes(kSpecBytesMax));
  }
  return std::make_shared<PushSpec>(datasource, body);
}

void change_spec(HttpExchange& exchange, PushStream& stream, std::shared_ptr<const PushSpec> spec) {
  const std::string json = spec->json();
  stream.change_spec(std::move(spec));
  exchange.reply(200, kJsonMedia, json);
}

/// Replies itself, and returns null, if the datasource is owned elsewhere.
std::shared_ptr<PushStream> find_stream(HttpExchange& exchange, PushHost& host,
                                        const std::string& datasource) {
  if (std::shared_ptr<PushStream> stream = host.find(datasource)) return stream;
  const LogPlace place = locate_log(host.resources().call_overlord, exchange);
  if (std::shared_ptr<PushStream> stream = host.adopt(place)) return stream;
  if (place.address.empty() || place.address == host.address()) fail_owner_down(place);
  exchange.add_header(
      "Location", fmt::format("{}://{}{}", exchange.scheme(), place.address, exchange.target()));
  exchange.reply(307, kJsonMedia, "");
  return nullptr;
}

using StreamAction = std::function<void(HttpExchange&, PushStream&)>;

void act_on_stream(PushHost& host, const StreamAction& action, HttpExchange& exchange,
                   const std::string& datasource) {
  try {
    if (const auto stream = find_stream(exchange, host, datasource)) action(exchange, *stream);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kIo) throw;
    // A disk that is full now may not be when the client comes back.
    fail(ErrorKind::kUnavailable, "{} Try again once that is put right.", error.what());
  }
}

}  // namespace

Routes push_routes(PushHost& host, std::size_t memory_bytes) {
  Routes routes;
  const auto add = [&](std::string method, std::string_view tail, StreamAction action) {
    routes.add(std::move(method), std::string(kPushPath).append("/*").append(tail),
               std::bind_front(act_on_stream, std::ref(host), std::move(action)));
  };
  const auto intake = std::make_shared<Intake>(memory_bytes / kIntakeShareOfMemory);
  add("POST", "", [&host, intake](HttpExchange& exchange, PushStream& stream) {
    try {
      exchange.reply(200, kJsonMedia, push(exchange, host, stream, *intake));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kCapacity) discard_body(exchange);
      throw;
    }
  });
  add("GET", "/status", [&host](HttpExchange& exchange, PushStream& stream) {
    reply_with_status(exchange, host, stream);
  });
  add("POST", "/flush",
      [&host](HttpExchange& exchange, PushStream& stream) { flush(exchange, host, stream); });
  add("GET", "/spec", [](HttpExchange& exchange, PushStream& stream) {
    exchange.reply(200, kJsonMedia, stream.spec()->json());
  });
  add("PUT", "/spec", [](HttpExchange& exchange, PushStream& stream) {
    change_spec(exchange, stream, read_spec(exchange, stream.place().datasource));
  });
  add("DELETE", "/spec", [](HttpExchange& exchange, PushStream& stream) {
    change_spec(exchange, stream,
                std::make_shared<PushSpec>(stream.place().datasource, PushSpec::kNone));
  });
  add("POST", "/abandon", [&host](HttpExchange& exchange, PushStream& stream) {
    const AbandonedLog abandoned = stream.abandon();
    host.wake();
    reply_with_loss(exchange, abandoned);
  });
  return routes;
}

}  // namespace ogham
