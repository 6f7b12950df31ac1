#include "roles/broker/avatica/sessions.h"

#include <ranges>
#include <vector>

#include <boost/json/value.hpp>

namespace ogham::avatica {
namespace {

constexpr std::size_t kSessionsMax = 1000;
constexpr std::size_t kStatementsMax = 100;
constexpr Millis kIdleMillisMax = 5 * kMillisPerMinute;
constexpr Millis kSweepMillis = 10 * kMillisPerSecond;

}  // namespace

// Ending a query may wait for its work, so what is closed is destroyed outside the locks.

void Session::add(std::int32_t id, std::shared_ptr<Statement> statement) {
  const std::scoped_lock lock(mutex_);
  if (statements_.size() >= kStatementsMax) {
    fail(ErrorKind::kCapacity, "A connection may have {} open statements. Close some.",
         kStatementsMax);
  }
  statements_[id] = std::move(statement);
}

std::shared_ptr<Statement> Session::find(std::int32_t id) {
  const std::scoped_lock lock(mutex_);
  const auto found = statements_.find(id);
  return found == statements_.end() ? nullptr : found->second;
}

void Session::close(std::int32_t id) {
  decltype(statements_)::node_type closed;
  const std::scoped_lock lock(mutex_);
  closed = statements_.extract(id);
}

std::vector<std::shared_ptr<Statement>> Session::statements() {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, statements_ | std::views::values};
}

boost::json::object Session::synchronise(const boost::json::object& properties) {
  const std::scoped_lock lock(mutex_);
  if (properties_.empty()) {
    properties_ = {{"connProps", "connPropsImpl"}, {"autoCommit", true}, {"readOnly", true},
                   {"transactionIsolation", 0},    {"catalog", "druid"}, {"schema", "druid"}};
  }
  for (auto& held : properties_) {
    const boost::json::value* given = properties.if_contains(held.key());
    if (given != nullptr && !given->is_null()) held.value() = *given;
  }
  return properties_;
}

NoSuchSession::NoSuchSession(const std::string& id)
    : Error(ErrorKind::kNotFound, "This Broker has no connection " + id +
                                      ". It may have been idle too long. Connect again, or add "
                                      "transparent_reconnection=true to the URL.") {}

Sessions::Sessions() : duty_("Broker", [this] { sweep(); }, kSweepMillis) {
  duty_.start();
}

void Sessions::open(const std::string& id, const std::shared_ptr<Session>& session) {
  decltype(open_)::node_type closed;
  const std::scoped_lock lock(mutex_);
  if (const auto old = open_.find(id); old != open_.end()) {
    if (old->second.session->owner().user != session->owner().user) {
      fail(ErrorKind::kConflict, "Another user has a connection with that id.");
    }
    closed = open_.extract(old);
  }
  if (open_.size() >= kSessionsMax) {
    fail(ErrorKind::kCapacity, "A Broker may have {} JDBC connections. Close some.", kSessionsMax);
  }
  open_.try_emplace(id, session);
}

std::shared_ptr<Session> Sessions::get(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = open_.find(id);
  if (found == open_.end()) throw NoSuchSession(id);
  found->second.idle = {};
  return found->second.session;
}

void Sessions::close(const std::string& id) {
  decltype(open_)::node_type closed;
  const std::scoped_lock lock(mutex_);
  closed = open_.extract(id);
}

void Sessions::sweep() {
  close_idle();
  drop_abandoned_results();
}

// A pooled connection is never idle, whatever its users have left open.
void Sessions::drop_abandoned_results() {
  std::vector<std::shared_ptr<Statement>> statements;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [id, entry] : open_) statements.append_range(entry.session->statements());
  }
  for (const std::shared_ptr<Statement>& statement : statements) {
    const std::unique_lock not_running(statement->mutex, std::try_to_lock);
    if (not_running && statement->cursor && statement->cursor->is_abandoned(kIdleMillisMax)) {
      statement->cursor.reset();
    }
  }
}

void Sessions::close_idle() {
  std::vector<std::shared_ptr<Session>> closed;
  const std::scoped_lock lock(mutex_);
  for (auto& [id, entry] : open_) {
    if (entry.session.use_count() > 1) entry.idle = {};
    if (entry.idle.millis() > kIdleMillisMax) closed.push_back(std::move(entry.session));
  }
  std::erase_if(open_, [](const auto& entry) { return !entry.second.session; });
}

}  // namespace ogham::avatica
