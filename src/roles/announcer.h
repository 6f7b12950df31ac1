#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "protocol/notices.h"

namespace ogham {

/// The name of an entry in Notices::served().
std::string page_name(const std::string& address, std::size_t number);

/// Tells the cluster which segments a server answers for, in pages of bounded size of which a
/// change rewrites only one. Destruction takes them back. For one thread at a time.
class Announcer {
 public:
  Announcer(Notices notices, std::string address, std::string run);
  Announcer(const Announcer&) = delete;
  Announcer& operator=(const Announcer&) = delete;
  ~Announcer();

  /// These take effect at the next flush(). The segment must not be announced yet.
  void add(const SegmentId& id);
  void remove(const SegmentId& id);

  /// Returns the revision of each page.
  std::vector<std::uint64_t> flush();

 private:
  struct Page {
    std::set<SegmentId> segments;
    std::uint64_t revision = 0;
    bool changed = false;
  };

  Notices notices_;
  std::string address_;
  std::string run_;
  std::vector<Page> pages_;
};

}  // namespace ogham
