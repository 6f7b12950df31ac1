#pragma once

#include <string>

namespace ogham {

struct FollowOptions {
  std::string datasource;
  std::string url;
  std::string time_column;  // Either may be empty, for the server to choose.
  std::string time_format;
};

/// Pushes the JSON lines of standard input as they come, each once, until that ends or Ctrl-C.
/// Waits out a server that is busy or down. Throws if the server refuses a batch for good.
void follow_standard_input(const FollowOptions& options);

}  // namespace ogham
