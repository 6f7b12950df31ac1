#include "roles/broker/lookup_follower.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "roles/stored_lookups.h"

namespace ogham {

std::shared_ptr<const Lookup> PinnedLookups::find(std::string_view name) {
  const auto entry = set_->by_name.find(name);
  if (entry == set_->by_name.end()) return nullptr;
  const std::shared_ptr<const Lookup>& lookup = entry->second.lookup;
  if (!std::ranges::contains(found_, lookup)) found_.push_back(lookup);
  return lookup;
}

std::vector<std::string> PinnedLookups::names() const {
  return {std::from_range, std::views::keys(set_->by_name)};
}

LookupFollower::LookupFollower(std::string address, MetadataStore& metadata, Notices notices)
    : address_(std::move(address)),
      store_(metadata),
      progress_(lookup_progress(notices)),
      duty_("Broker", [this] { run_round(); }) {
  duty_.watch(lookup_changes(notices));
  duty_.watch(notices.leaders());  // The last Coordinator may have died before it could say.
  duty_.start();
}

LookupFollower::~LookupFollower() {
  duty_.stop();
  progress_.remove(address_);
}

std::shared_ptr<const LookupSet> LookupFollower::current() const {
  const std::scoped_lock lock(mutex_);
  return current_;
}

void LookupFollower::run_round() {
  const std::shared_ptr<const LookupSet> known = current();
  const LookupListing listing = store_.list(known->revision);
  const auto next = std::make_shared<LookupSet>(listing.latest);
  for (const LookupRecord& record : listing.lookups) {
    if (record.tier != kLookupTier) continue;
    next->by_name[record.name] = {.version = record.version,
                                  .lookup = record.spec_json.empty()
                                                ? known->by_name.at(record.name).lookup
                                                : load_lookup(record.spec_json)};
  }
  {
    const std::scoped_lock lock(mutex_);
    current_ = next;
  }
  progress_.put(address_, {.address = address_, .revision = next->revision});
}

}  // namespace ogham
