#include "roles/announcer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace ogham {
namespace {

constexpr std::size_t kSegmentsPerPage = 1000;

}  // namespace

std::string page_name(const std::string& address, std::size_t number) {
  return fmt::format("{}#{}", address, number);
}

Announcer::Announcer(Notices notices, std::string address, std::string run)
    : notices_(notices), address_(std::move(address)), run_(std::move(run)) {}

Announcer::~Announcer() {
  for (std::size_t i = 0; i < pages_.size(); ++i) notices_.served().remove(page_name(address_, i));
}

void Announcer::add(const SegmentId& id) {
  const auto roomy = std::ranges::find_if(
      pages_, [](const Page& page) { return page.segments.size() < kSegmentsPerPage; });
  Page& page = roomy == pages_.end() ? pages_.emplace_back() : *roomy;
  page.segments.insert(id);
  page.changed = true;
}

void Announcer::remove(const SegmentId& id) {
  for (Page& page : pages_) page.changed |= page.segments.erase(id) > 0;
}

std::vector<std::uint64_t> Announcer::flush() {
  std::vector<std::uint64_t> revisions;
  for (std::uint32_t number = 0; number < pages_.size(); ++number) {
    Page& page = pages_[number];
    if (std::exchange(page.changed, false)) {
      notices_.served().put(page_name(address_, number),
                            {.address = address_,
                             .run = run_,
                             .number = number,
                             .revision = ++page.revision,
                             .segments = {std::from_range, page.segments}});
    }
    revisions.push_back(page.revision);
  }
  return revisions;
}

}  // namespace ogham
