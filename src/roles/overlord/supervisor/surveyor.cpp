#include "roles/overlord/supervisor/surveyor.h"

#include <utility>

#include "base/error.h"

namespace ogham {

Surveyor::Surveyor(SupervisorSpec spec, HostAccess access, std::function<void()> on_findings)
    : spec_(std::move(spec)),
      access_(std::move(access)),
      on_findings_(std::move(on_findings)),
      duty_("supervisor " + spec_.id, [this] { run_round(); }, spec_.survey_period) {
  duty_.start_in_background();
}

Surveyor::~Surveyor() {
  stop();
  duty_.stop();
}

Surveyor::Findings Surveyor::findings() const {
  const std::scoped_lock lock(mutex_);
  return findings_;
}

std::uint64_t Surveyor::refresh() {
  const std::uint64_t next = begun_ + 1;
  duty_.wake();
  return next;
}

void Surveyor::stop() {
  cancellation_.cancel();
  duty_.wake();
}

void Surveyor::run_round() {
  try {
    cancellation_.check();
    auto survey = std::make_shared<const TopicSurvey>(take_survey(++begun_));
    const std::scoped_lock lock(mutex_);
    findings_ = {.survey = std::move(survey)};
  } catch (const Error& error) {
    // A new client reads its certificates again.
    if (error.kind() != ErrorKind::kUnavailable) admin_.reset();
    if (error.kind() == ErrorKind::kCancelled) {
      stopped_ = true;
      return;
    }
    const std::scoped_lock lock(mutex_);
    findings_.error = error.what();
    duty_.wake_within(kMillisPerSecond);
  }
  on_findings_();
}

TopicSurvey Surveyor::take_survey(std::uint64_t number) {
  if (!admin_)
    admin_ = open_kafka_admin(resolve_properties(spec_.consumer, access_), cancellation_);
  std::vector<std::string> names = {spec_.source};
  if (spec_.is_pattern) {
    names = matching_topics(spec_.source, admin_->topic_names());
    // Such as __consumer_offsets, which are Kafka's own.
    std::erase_if(names, [](const std::string& name) { return name.starts_with("__"); });
  }

  TopicSurvey survey = {.number = number, .taken_at = current_time()};
  std::vector<TopicPartition> partitions;
  for (const KafkaTopic& topic : admin_->describe(names)) {
    for (std::int32_t partition = 0; partition < topic.partitions; ++partition) {
      partitions.push_back({.topic = topic.name, .number = partition});
      survey.partitions[partitions.back()].topic_id = topic.id;
    }
  }
  const std::map<TopicPartition, Watermarks> offsets = admin_->watermarks(partitions);
  ensure(offsets.size() == partitions.size(), "Kafka left out the offsets of a partition");
  for (const auto& [partition, marks] : offsets) survey.partitions.at(partition).offsets = marks;
  return survey;
}

}  // namespace ogham
