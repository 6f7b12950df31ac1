#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "protocol/notices.h"

namespace ogham {

/// A copy of what the Historicals announce, kept up to date by decoding only the pages that have
/// changed. Watch historicals() and served() to know when. For one thread at a time.
class Inventory {
 public:
  struct Server {
    HistoricalNotice notice;
    std::vector<std::shared_ptr<const SegmentPage>> pages;
  };

  /// A server that joins adds all of its segments, and one that leaves removes them.
  struct Change {
    std::string address;
    std::vector<SegmentId> added;
    std::vector<SegmentId> removed;
  };

  /// A server appears with all of its pages or not at all. If coordination fails, this throws and
  /// the copy stays as it was.
  std::vector<Change> refresh(Notices notices);

  /// By address.
  const std::map<std::string, Server>& servers() const { return servers_; }

 private:
  struct DecodedPage {
    std::shared_ptr<const std::string> bytes;
    std::shared_ptr<const SegmentPage> page;
  };

  void read_pages(Notices notices);
  /// Empty unless all have been read, and are as new as the notice.
  std::optional<std::vector<std::shared_ptr<const SegmentPage>>> pages_of(
      const HistoricalNotice& notice) const;

  std::map<std::string, DecodedPage> pages_;  // By the name of the entry.
  std::map<std::string, Server> servers_;
};

}  // namespace ogham
