#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/stopwatch.h"
#include "protocol/notices.h"
#include "protocol/stream_calls.h"

namespace ogham {

/// Gives each pushed datasource a log on one MiddleManager's disk, and takes it away again. The
/// stream's stored owner says which. For one thread at a time.
class LogRegistry {
 public:
  LogRegistry(const Epoch& epoch, MetadataStore& metadata, Notices notices);

  LogPlace locate(const LocateLog& request);
  std::vector<LogPlace> list();
  AbandonedLog abandon(const AbandonLog& request);

  /// Notes that the stream's owner has just been told that it still is.
  void note_confirmation(const std::string& stream) { confirmed_[stream] = {}; }

 private:
  /// Empty unless it is a pushed stream that has a log.
  std::optional<LogPlace> place_of(const StreamRecord& stream) const;
  std::string choose_disk();

  Epoch epoch_;
  StreamStore store_;
  Notices notices_;
  std::map<std::string, Stopwatch> confirmed_;  // By stream.
};

}  // namespace ogham
