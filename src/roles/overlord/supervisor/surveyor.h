#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "ingest/kafka/supervisor_spec.h"
#include "roles/duty.h"

namespace ogham {

/// What Kafka had of a supervisor's topics at one time.
struct TopicSurvey {
  struct Partition {
    std::string topic_id;
    Watermarks offsets;
  };

  std::uint64_t number = 0;  // They are counted as they begin.
  Millis taken_at = 0;
  std::map<TopicPartition, Partition> partitions;
};

/// Does all of a supervisor's talking to Kafka, on a thread of its own. Only destruction can wait
/// for Kafka. Thread-safe.
class Surveyor {
 public:
  struct Findings {
    std::shared_ptr<const TopicSurvey> survey;  // The last that succeeded, if any.
    std::string error;                          // Unless the very last did.
  };

  /// `on_findings` is called after each survey.
  Surveyor(SupervisorSpec spec, HostAccess access, std::function<void()> on_findings);
  ~Surveyor();

  Findings findings() const;

  /// Asks for a survey now. Those with at least the number returned began after this call.
  std::uint64_t refresh();

  /// Ends the surveys. Once has_stopped(), destruction is quick.
  void stop();
  bool has_stopped() const { return stopped_; }

 private:
  void run_round();
  TopicSurvey take_survey(std::uint64_t number);

  SupervisorSpec spec_;
  HostAccess access_;
  std::function<void()> on_findings_;
  Cancellation cancellation_;
  std::unique_ptr<KafkaAdmin> admin_;
  std::atomic<std::uint64_t> begun_ = 0;
  std::atomic<bool> stopped_ = false;

  mutable std::mutex mutex_;
  Findings findings_;
  Duty duty_;
};

}  // namespace ogham
