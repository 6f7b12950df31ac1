#include "backends/metadata/lookup_store.h"

#include "backends/metadata/sql_row.h"
#include "base/error.h"

namespace ogham {
namespace {

constexpr std::string_view kCounter = "lookup";

}  // namespace

LookupRevision LookupStore::save(const Epoch& epoch, std::span<const LookupRecord> lookups) {
  LookupRevision revision = 0;
  store_.write(epoch, [&] {
    revision = store_.advance(kCounter);
    for (const LookupRecord& lookup : lookups) {
      const std::optional<LookupRecord> old = select(lookup.tier, lookup.name);
      if (old && old->spec_json == lookup.spec_json) continue;  // Its reply may have been lost.
      if (old && old->version >= lookup.version) {
        fail(ErrorKind::kInvalidInput,
             R"(Lookup "{}" has the version "{}", which "{}" cannot replace. Give it a version )"
             "that sorts later as text.",
             lookup.name, old->version, lookup.version);
      }
      replace(lookup, revision);
    }
  });
  return revision;
}

void LookupStore::replace(const LookupRecord& lookup, LookupRevision revision) {
  store_.sql_->run("DELETE FROM ogham_lookups WHERE tier = ? AND name = ?",
                   {lookup.tier, lookup.name});
  store_.sql_->run(
      "INSERT INTO ogham_lookups (tier, name, version, changed_in, spec_json) "
      "VALUES (?, ?, ?, ?, ?)",
      {lookup.tier, lookup.name, lookup.version, revision, lookup.spec_json});
}

std::optional<LookupRevision> LookupStore::remove(const Epoch& epoch, std::string_view tier,
                                                  std::optional<std::string_view> name) {
  const std::string rows = "FROM ogham_lookups WHERE tier = ? AND name = COALESCE(?, name)";
  const SqlValue only = name ? SqlValue(*name) : SqlValue();
  std::optional<LookupRevision> revision;
  store_.write(epoch, [&] {
    revision.reset();
    if (query_integer(*store_.sql_, "SELECT COUNT(*) " + rows, {tier, only}) == 0) return;
    store_.sql_->run("DELETE " + rows, {tier, only});
    revision = store_.advance(kCounter);
  });
  return revision;
}

LookupListing LookupStore::list(std::optional<LookupRevision> known) {
  LookupListing listing;
  store_.read([&] {
    listing = {.latest = store_.counter(kCounter)};
    store_.sql_->run(
        "SELECT tier, name, version, changed_in, CASE WHEN changed_in > ? THEN spec_json END "
        "FROM ogham_lookups ORDER BY tier, name",
        {known.value_or(listing.latest)}, [&](auto values) {
          SqlRow row(values);
          listing.lookups.push_back({.tier = row.bytes(),
                                     .name = row.bytes(),
                                     .version = row.bytes(),
                                     .changed_in = row.integer(),
                                     .spec_json = row.bytes()});
        });
  });
  return listing;
}

std::optional<LookupRecord> LookupStore::find(std::string_view tier, std::string_view name) {
  std::optional<LookupRecord> found;
  store_.read([&] { found = select(tier, name); });
  return found;
}

std::optional<LookupRecord> LookupStore::select(std::string_view tier, std::string_view name) {
  std::optional<LookupRecord> found;
  store_.sql_->run(
      "SELECT version, changed_in, spec_json FROM ogham_lookups WHERE tier = ? AND name = ?",
      {tier, name}, [&](auto values) {
        SqlRow row(values);
        found = {.tier = std::string(tier),
                 .name = std::string(name),
                 .version = row.bytes(),
                 .changed_in = row.integer(),
                 .spec_json = row.bytes()};
      });
  return found;
}

}  // namespace ogham
