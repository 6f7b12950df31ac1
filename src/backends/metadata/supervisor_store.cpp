#include "backends/metadata/supervisor_store.h"

#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {

void SupervisorStore::add_revision(const Epoch& epoch, std::string_view id,
                                   const std::optional<std::string>& spec_json) {
  store_.write(epoch, [&] {
    SqlConnection& sql = *store_.sql_;
    const std::optional<std::int64_t> last =
        query_integer(sql, "SELECT MAX(revision) FROM ogham_supervisors WHERE id = ?", {id});
    sql.run(
        "INSERT INTO ogham_supervisors (id, revision, made_at, spec_json) VALUES (?, ?, ?, ?)",
        {id, last.value_or(0) + 1, current_time(), spec_json ? SqlValue(*spec_json) : SqlValue()});
  });
}

std::vector<SupervisorRevision> SupervisorStore::latest_revisions() {
  return select("WHERE revision = (SELECT MAX(revision) FROM ogham_supervisors WHERE id = s.id)");
}

std::vector<SupervisorRevision> SupervisorStore::history(std::optional<std::string_view> id) {
  return id ? select("WHERE id = ?", {*id}) : select("");
}

std::string SupervisorStore::spec_json(std::string_view id, std::int64_t revision) {
  for (SupervisorRevision& found : select("WHERE id = ? AND revision = ?", {id, revision})) {
    if (found.spec_json) return std::move(*found.spec_json);
  }
  fail(ErrorKind::kNotFound, "Supervisor {} has no spec of revision {}.", id, revision);
}

std::vector<SupervisorRevision> SupervisorStore::select(const std::string& condition,
                                                        std::initializer_list<SqlValue> values) {
  std::vector<SupervisorRevision> revisions;
  store_.read([&] {
    revisions.clear();
    store_.sql_->run("SELECT id, revision, made_at, spec_json FROM ogham_supervisors s " +
                         condition + " ORDER BY id, revision DESC",
                     values, [&](auto columns) {
                       SqlRow row(columns);
                       revisions.push_back(
                           {.id = row.bytes(), .number = row.integer(), .made_at = row.integer()});
                       if (std::string spec = row.bytes(); !spec.empty()) {
                         revisions.back().spec_json = std::move(spec);
                       }
                     });
  });
  return revisions;
}

}  // namespace ogham
