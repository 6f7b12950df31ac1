#pragma once

#include <string>

#include "cli/result_printer.h"
#include "net/http_client.h"

namespace ogham {

/// Sends statements to a server, and prints their results as they arrive.
class SqlSession {
 public:
  SqlSession(const std::string& url, OutputFormat format);

  /// Returns false after printing an error. Ctrl-C meanwhile cancels the query on the server.
  bool run(const std::string& statement);

 private:
  void send(const std::string& statement, const std::string& query_id);
  void send_as_task(const std::string& statement);

  HttpClient client_;
  OutputFormat format_;
};

}  // namespace ogham
