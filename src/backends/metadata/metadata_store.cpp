#include "backends/metadata/metadata_store.h"

#include <utility>

#include "backends/metadata/migrations.h"
#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {
namespace {

std::string_view counter_name(Leader leader) {
  return leader == Leader::kOverlord ? "overlord" : "coordinator";
}

}  // namespace

MetadataStore::MetadataStore(std::unique_ptr<SqlConnection> connection)
    : sql_(std::move(connection)) {
  migrate(*sql_);
}

Epoch MetadataStore::begin_epoch(Leader leader) {
  const std::scoped_lock lock(mutex_);
  Epoch epoch = {.leader = leader};
  sql_->transact(SqlConnection::Access::kWrite,
                 [&] { epoch.number = advance(counter_name(leader)); });
  return epoch;
}

bool MetadataStore::is_latest(const Epoch& epoch) {
  bool latest = false;
  read([&] { latest = counter(counter_name(epoch.leader)) == epoch.number; });
  return latest;
}

std::map<std::string, std::string> MetadataStore::settings(std::string_view kind) {
  std::map<std::string, std::string> found;
  read([&] {
    found.clear();
    sql_->run("SELECT name, value_json FROM ogham_settings WHERE kind = ?", {kind},
              [&](auto values) {
                SqlRow row(values);
                const std::string name = row.bytes();
                found[name] = row.bytes();
              });
  });
  return found;
}

void MetadataStore::save_setting(const Epoch& epoch, std::string_view kind, std::string_view name,
                                 std::string_view json) {
  write(epoch, [&] { replace_setting(kind, name, json); });
}

void MetadataStore::replace_setting(std::string_view kind, std::string_view name,
                                    std::string_view json) {
  sql_->run("DELETE FROM ogham_settings WHERE kind = ? AND name = ?", {kind, name});
  sql_->run("INSERT INTO ogham_settings (kind, name, value_json, changed_at) VALUES (?, ?, ?, ?)",
            {kind, name, json, current_time()});
}

void MetadataStore::remove_setting(const Epoch& epoch, std::string_view kind,
                                   std::string_view name) {
  write(epoch,
        [&] { sql_->run("DELETE FROM ogham_settings WHERE kind = ? AND name = ?", {kind, name}); });
}

void MetadataStore::read(const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  sql_->transact(SqlConnection::Access::kRead, body);
}

void MetadataStore::write(const Epoch& epoch, const std::function<void()>& body) {
  const std::scoped_lock lock(mutex_);
  sql_->transact(SqlConnection::Access::kWrite, [&] {
    // Writers take turns on one row, which makes read-then-write safe at any isolation level.
    advance("change", 0);
    if (advance(counter_name(epoch.leader), 0) != epoch.number) {
      fail(ErrorKind::kConflict, "Another {} has taken over from this one.",
           counter_name(epoch.leader));
    }
    body();
  });
}

std::int64_t MetadataStore::counter(std::string_view name) {
  return query_integer(*sql_, "SELECT latest FROM ogham_counters WHERE name = ?", {name}).value();
}

std::int64_t MetadataStore::advance(std::string_view name, std::int64_t by) {
  sql_->run("UPDATE ogham_counters SET latest = latest + ? WHERE name = ?", {by, name});
  return counter(name);
}

ChangeId MetadataStore::log_change(std::string_view kind, std::string_view datasource,
                                   SqlValue task_id) {
  const ChangeId change = advance("change");
  sql_->run(
      "INSERT INTO ogham_changes (id, made_at, kind, datasource, task_id) VALUES (?, ?, ?, ?, ?)",
      {change, current_time(), kind, datasource, task_id});
  return change;
}

}  // namespace ogham
