#include "roles/inventory.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "roles/announcer.h"

namespace ogham {
namespace {

using Pages = std::vector<std::shared_ptr<const SegmentPage>>;

std::vector<SegmentId> segments_not_shared(const Pages& pages, const Pages& others) {
  std::vector<SegmentId> segments;
  for (std::size_t i = 0; i < pages.size(); ++i) {
    if (i >= others.size() || pages[i] != others[i]) segments.append_range(pages[i]->segments);
  }
  if (!std::ranges::is_sorted(segments)) std::ranges::sort(segments);
  // A segment that moves between pages can be seen on both.
  segments.erase(std::ranges::unique(segments).begin(), segments.end());
  return segments;
}

bool holds(const Pages& pages, const SegmentId& id) {
  return std::ranges::any_of(
      pages, [&](const auto& page) { return std::ranges::binary_search(page->segments, id); });
}

Inventory::Change compare(const std::string& address, const Pages& before, const Pages& after) {
  const std::vector<SegmentId> was = segments_not_shared(before, after);
  const std::vector<SegmentId> is = segments_not_shared(after, before);
  Inventory::Change change = {.address = address};
  std::ranges::set_difference(is, was, std::back_inserter(change.added));
  std::ranges::set_difference(was, is, std::back_inserter(change.removed));
  std::erase_if(change.added, [&](const SegmentId& id) { return holds(before, id); });
  std::erase_if(change.removed, [&](const SegmentId& id) { return holds(after, id); });
  return change;
}

}  // namespace

std::vector<Inventory::Change> Inventory::refresh(Notices notices) {
  std::vector<HistoricalNotice> historicals = notices.historicals().list();
  read_pages(notices);

  std::map<std::string, Server> servers;
  for (HistoricalNotice& notice : historicals) {
    const std::string address = notice.address;
    if (std::optional<Pages> pages = pages_of(notice)) {
      servers[address] = {.notice = std::move(notice), .pages = std::move(*pages)};
    } else if (const auto known = servers_.find(address); known != servers_.end()) {
      servers.insert(*known);  // Its pages are on their way, or it is just leaving.
    }
  }

  std::vector<Change> changes;
  for (const auto& [address, server] : servers_) {
    if (!servers.contains(address)) changes.push_back(compare(address, server.pages, {}));
  }
  for (const auto& [address, server] : servers) {
    const auto known = servers_.find(address);
    if (known == servers_.end()) {
      changes.push_back(compare(address, {}, server.pages));
    } else if (known->second.pages != server.pages) {
      changes.push_back(compare(address, known->second.pages, server.pages));
    }
  }
  servers_ = std::move(servers);
  return changes;
}

void Inventory::read_pages(Notices notices) {
  std::map<std::string, DecodedPage> pages;
  for (const auto& [name, bytes] : notices.coordination().list(notices.served().path())) {
    const auto known = pages_.find(name);
    if (known != pages_.end() && known->second.bytes == bytes) {
      pages.insert(*known);
    } else {
      pages[name] = {
          .bytes = bytes,
          .page = std::make_shared<const SegmentPage>(decode_message<SegmentPage>(*bytes))};
    }
  }
  pages_ = std::move(pages);
}

std::optional<Pages> Inventory::pages_of(const HistoricalNotice& notice) const {
  Pages pages;
  for (const std::uint64_t revision : notice.page_revisions) {
    const auto found = pages_.find(page_name(notice.address, pages.size()));
    if (found == pages_.end()) return std::nullopt;
    const std::shared_ptr<const SegmentPage>& page = found->second.page;
    if (page->run != notice.run || page->revision < revision) return std::nullopt;
    pages.push_back(page);
  }
  return pages;
}

}  // namespace ogham
