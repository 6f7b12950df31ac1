// Sends queries from several connections at once, each without a pause, and times them. Python
// would take longer over a short query than the server does.
//
// Each line of the standard input is the body of a request. Each line of the output is one distinct
// reply, in three fields between tabs: the number of its request, from 0; the nanoseconds that it
// took each time; and its text.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <exception>
#include <future>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/number_text.h"
#include "net/http_client.h"

namespace {

using Clock = std::chrono::steady_clock;
/// The nanoseconds that each reply took, by the number of its request and its text.
using Replies = std::map<std::pair<std::size_t, std::string>, std::vector<std::int64_t>>;

std::vector<ogham::HttpCall> read_calls() {
  std::vector<ogham::HttpCall> calls;
  for (std::string line; std::getline(std::cin, line);) {
    ogham::HttpCall& call = calls.emplace_back();
    call.method = "POST";
    call.path = "/druid/v2/sql";
    call.body = line;
    call.repeatable = true;  // Keeps the connection.
  }
  if (calls.empty()) ogham::fail(ogham::ErrorKind::kInvalidInput, "There are no requests to send.");
  return calls;
}

Replies send_in_turn(const std::string& url, std::span<const ogham::HttpCall> calls,
                     std::size_t first, Clock::time_point end) {
  ogham::HttpClient client(url);
  Replies replies;
  for (std::size_t turn = first; Clock::now() < end; ++turn) {
    const std::size_t request = turn % calls.size();
    const Clock::time_point start = Clock::now();
    ogham::HttpReply reply = client.send(calls[request]);
    const std::chrono::nanoseconds taken = Clock::now() - start;
    if (!reply.ok()) ogham::fail(ogham::ErrorKind::kIo, "Status {}: {}", reply.status, reply.body);
    std::ranges::replace(reply.body, '\n', ' ');
    replies[{request, std::move(reply.body)}].push_back(taken.count());
  }
  return replies;
}

void run(const std::string& url, std::size_t clients, std::chrono::milliseconds duration) {
  const std::vector<ogham::HttpCall> calls = read_calls();
  const Clock::time_point end = Clock::now() + duration;
  std::vector<std::future<Replies>> running;
  running.reserve(clients);
  for (std::size_t client = 0; client < clients; ++client) {
    running.push_back(
        std::async(std::launch::async, send_in_turn, url, std::span(calls), client, end));
  }
  // Printing early would take time from the clients that are still waiting.
  for (const std::future<Replies>& client : running) client.wait();
  for (std::future<Replies>& client : running) {
    for (const auto& [reply, nanoseconds] : client.get())
      fmt::println("{}\t{}\t{}", reply.first, fmt::join(nanoseconds, " "), reply.second);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  const std::int64_t clients = argc == 4 ? ogham::parse_long(arguments[2]).value_or(0) : 0;
  const std::int64_t millis = argc == 4 ? ogham::parse_long(arguments[3]).value_or(0) : 0;
  if (clients <= 0 || millis <= 0) {
    std::fputs("usage: bench_clients URL CLIENTS MILLISECONDS < REQUESTS\n", stderr);
    return 2;
  }
  run(arguments[1], static_cast<std::size_t>(clients), std::chrono::milliseconds(millis));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
