#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "roles/duty.h"
#include "roles/peon/push/log_disk.h"
#include "roles/peon/push/push_stream.h"

namespace ogham {

struct PushHostOptions {
  std::string address;
  std::string folder;  // It must outlast a restart.
  Millis session_timeout = 0;
  bool replays_first = false;  // Whether construction waits for one try at replaying the logs.
};

/// The pushed datasources that a MiddleManager owns. It replays their logs as it starts, and has
/// one thread to close their sequences. Thread-safe.
class PushHost {
 public:
  PushHost(PushHostOptions options, Notices notices, OverlordCaller call_overlord,
           RealtimeHost& realtime, WorkerPool& pool);
  ~PushHost();

  const std::string& address() const { return options_.address; }
  const PushResources& resources() const { return resources_; }

  /// Makes long waits and replays end with kCancelled. The logs keep what is unpublished.
  void stop() { stopping_.cancel(); }

  /// Null unless the datasource is known to be here.
  std::shared_ptr<PushStream> find(const std::string& datasource);

  /// Null if the log is on another disk.
  std::shared_ptr<PushStream> adopt(const LogPlace& place);

  /// Asks for a round of the background work.
  void wake() { duty_.wake(); }

 private:
  void run_round();
  void take_stock();

  // These need the mutex.
  void retire_if_fenced(const std::string& datasource);
  void set_aside(const std::string& folder);
  void announce();

  PushHostOptions options_;
  Notices notices_;
  Cancellation stopping_;
  PushResources resources_;
  LogDisk disk_;
  Presence presence_;
  bool has_taken_stock_ = false;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<PushStream>> streams_;  // By datasource.
  Duty duty_;
};

}  // namespace ogham
