#include "cli/demo.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <iterator>
#include <numbers>
#include <random>
#include <thread>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "base/error.h"
#include "base/time.h"
#include "cli/api_client.h"

namespace ogham {
namespace {

namespace json = boost::json;

constexpr std::string_view kDatasource = "demo";
constexpr int kRows = 200'000;
constexpr Millis kSpan = 7 * kMillisPerDay;

constexpr std::array kCountries = {"China", "United States", "India",   "Germany", "Brazil",
                                   "Japan", "France",        "Nigeria", "Ireland", "Chile"};
constexpr std::array kDevices = {"phone", "desktop", "tablet"};
constexpr std::array kPages = {"/", "/search", "/product", "/cart", "/checkout", "/help"};

/// Moves evenly spread times so that they crowd once a day. They keep their order and their day.
Millis with_daily_rhythm(Millis elapsed) {
  constexpr double kRadiansPerMilli = 2 * std::numbers::pi / kMillisPerDay;
  return elapsed + std::llround(0.5 * std::sin(elapsed * kRadiansPerMilli) / kRadiansPerMilli);
}

/// A week of page views up to now, as CSV.
std::string generate_rows() {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same demo every time.
  // The lower of two draws favours the first choices.
  const auto pick = [&](const auto& choices) {
    return choices.at(std::min(random() % choices.size(), random() % choices.size()));
  };
  std::lognormal_distribution<double> latency(4.5, 0.6);
  const Millis start = current_time() - kSpan;
  std::string csv = "time,country,device,page,visitor,latency_ms\n";
  for (int row = 0; row < kRows; ++row) {
    fmt::format_to(std::back_inserter(csv), "{},{},{},{},v{},{:.0f}\n",
                   start + with_daily_rhythm(kSpan * row / kRows), pick(kCountries), pick(kDevices),
                   pick(kPages), random() % 50'000, latency(random));
  }
  return csv;
}

std::string task_spec(std::string_view upload) {
  json::value task = json::parse(R"({
    "type": "index_parallel",
    "spec": {
      "dataSchema": {
        "timestampSpec": {"column": "time", "format": "millis"},
        "dimensionsSpec": {"dimensions": [
          "country", "device", "page", "visitor", {"name": "latency_ms", "type": "long"}]},
        "granularitySpec": {"segmentGranularity": "day", "rollup": false}
      },
      "ioConfig": {
        "inputSource": {"type": "upload", "files": [{"name": "demo.csv"}]},
        "inputFormat": {"type": "csv", "findColumnsFromHeader": true}
      }
    }
  })");
  task.set_at_pointer("/spec/dataSchema/dataSource", kDatasource);
  task.set_at_pointer("/spec/ioConfig/inputSource/files/0/upload", upload);
  return json::serialize(task);
}

void load(HttpClient& client) {
  const auto post = [&](std::string path, std::string body, std::string_view field) {
    const HttpCall call = {.method = "POST", .path = std::move(path), .body = std::move(body)};
    return std::string(json::parse(call_api(client, call)).at(field).as_string());
  };
  const std::string upload = post("/ogham/v1/uploads", generate_rows(), "upload");
  const std::string task = post("/druid/indexer/v1/task", task_spec(upload), "task");
  const HttpCall poll = {.path = "/druid/indexer/v1/task/" + escape_url_part(task) + "/status"};
  while (true) {
    const json::value status = json::parse(call_api(client, poll)).at("status");
    if (status.at("status") == "SUCCESS") return;
    if (status.at("status") == "FAILED") {
      fail(ErrorKind::kIo, "Cannot load the demo: {}", status.at("errorMsg").as_string().c_str());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace

void run_demo(const std::string& url, const ServerAccess& access) {
  HttpClient client(url, "", access);
  const json::value datasources = json::parse(call_api(client, {.path = "/druid/v2/datasources"}));
  if (!std::ranges::contains(datasources.as_array(), json::value(kDatasource))) load(client);

  fmt::println(
      "\nThe datasource \"{}\" holds a week of generated page views. Explore it "
      "at\n{}/console/explore, or in another terminal try:\n\n"
      "  {} sql{} \"SELECT country, COUNT(*) AS views, AVG(latency_ms) AS latency FROM {} GROUP BY "
      "1 ORDER BY 2 DESC\"\n\nCtrl-C stops the server.",
      kDatasource, url, program_invocation_name,
      url.ends_with(":8888") && !access.tls ? "" : " --url " + url, kDatasource);
  std::fflush(stdout);
}

}  // namespace ogham
