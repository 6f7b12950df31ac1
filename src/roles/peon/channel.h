#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/file.h"
#include "base/wire.h"
#include "protocol/notices.h"
#include "roles/peon/launchers.h"

// What a MiddleManager and a child process say to each other. Both are the same program.

namespace ogham {

/// From the parent, first. After this it only answers each TaskAction with its Outcome.
struct PeonOrders {
  PeonSettings settings;
  TaskPlace place;
};

struct PeonReport {
  std::string report_json;
};

/// The child's last words.
struct PeonExit {
  std::string error;
};

using PeonMessage = std::variant<TaskAction, PeonReport, LiveNotice, PeonExit>;

inline void send_frame(File& socket, std::string_view bytes) {
  socket.write(serialise(bytes));
}

/// Empty once the other end has gone.
inline std::optional<std::string> receive_frame(File& socket) {
  std::string bytes(sizeof(std::uint64_t), '\0');
  if (socket.read(bytes.data(), bytes.size()) < bytes.size()) return std::nullopt;
  bytes.resize(deserialise<std::uint64_t>(bytes));
  if (socket.read(bytes.data(), bytes.size()) < bytes.size()) return std::nullopt;
  return bytes;
}

}  // namespace ogham
