#include "backends/coordination/zookeeper/own_entries.h"

#include <ranges>
#include <utility>

#include "backends/coordination/zookeeper/paths.h"

namespace ogham::zookeeper {
namespace {

constexpr std::size_t kJobsPerStep = 64;

}  // namespace

void OwnEntries::put(const std::string& path, std::string value) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<const std::string>& present = entries_[path].value;
  if (present && *present == value) return;
  change(path, std::make_shared<const std::string>(std::move(value)));
}

void OwnEntries::remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (entries_.contains(path)) change(path, nullptr);
}

void OwnEntries::change(const std::string& path, std::shared_ptr<const std::string> value) {
  Entry& entry = entries_[path];
  doubtful_.erase(entry.change);
  entry = {.value = std::move(value), .change = ++changes_};
  doubt(path);
}

void OwnEntries::doubt(std::string_view path) {
  const auto found = entries_.find(path);
  if (found != entries_.end()) doubtful_[found->second.change] = path;
}

bool OwnEntries::on_change(std::string_view path) {
  const std::scoped_lock lock(mutex_);
  doubt(path);
  return !doubtful_.empty();
}

void OwnEntries::on_new_session() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& path : entries_ | std::views::keys) doubt(path);
}

bool OwnEntries::step(Session& session) {
  sessions_.insert(session.id());
  std::vector<Job> jobs = take_jobs();
  try {
    carry_out(session, jobs);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    for (const Job& job : jobs) doubt(job.path);
    throw;
  }
  return !jobs.empty();
}

std::vector<OwnEntries::Job> OwnEntries::take_jobs() {
  const std::scoped_lock lock(mutex_);
  std::vector<Job> jobs;
  while (!doubtful_.empty() && jobs.size() < kJobsPerStep) {
    const std::string path = std::move(doubtful_.extract(doubtful_.begin()).mapped());
    jobs.push_back({.path = path, .entry = entries_.at(path)});
  }
  return jobs;
}

void OwnEntries::carry_out(Session& session, std::vector<Job>& jobs) {
  // Looking first tells whose node it is, and what came of a write whose reply was lost.
  std::vector<Session::Request> looks;
  std::map<std::string, Session::Request> folders;
  for (const Job& job : jobs) {
    looks.push_back(job.entry.value ? session.watch(job.path) : session.look(job.path));
    const std::string folder(parent_of(job.path));
    if (job.entry.value && !folders.contains(folder)) folders[folder] = session.look(folder);
  }
  for (auto [job, look] : std::views::zip(jobs, looks)) job.node = session.wait(std::move(look));
  for (auto& [folder, look] : folders) {
    if (session.wait(std::move(look)).outcome == Outcome::kAbsent) session.make_folder(folder);
  }

  std::vector<std::optional<Session::Request>> writes;
  writes.reserve(jobs.size());
  for (const Job& job : jobs) writes.push_back(send(session, job));
  for (auto [job, write] : std::views::zip(jobs, writes)) {
    std::optional<Reply> reply;
    if (write) reply = session.wait(std::move(*write));
    finish(job, reply);
  }
}

std::optional<Session::Request> OwnEntries::send(Session& session, const Job& job) const {
  const auto& [path, entry, node] = job;
  const bool exists = node.outcome == Outcome::kDone;
  const bool is_ours = exists && sessions_.contains(node.owner);
  if (!entry.value) {
    if (is_ours) return session.remove(path, node.version);
  } else if (!exists) {
    return session.create(path, *entry.value);
  } else if (node.owner == session.id()) {
    if (entry.written != node.version) return session.write(path, *entry.value, node.version);
  } else if (is_ours || !entry.written) {
    return session.take_over(path, *entry.value, node.version);
  }
  return std::nullopt;
}

void OwnEntries::finish(const Job& job, const std::optional<Reply>& reply) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.at(job.path);
  if (entry.change != job.entry.change) return;
  if (reply && reply->outcome != Outcome::kDone) {
    doubt(job.path);
  } else if (!entry.value) {
    doubtful_.erase(entry.change);
    entries_.erase(job.path);
  } else if (reply) {
    entry.written = reply->version;
  }
}

}  // namespace ogham::zookeeper
