#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/notices.h"

namespace ogham {

/// Tells the cluster which segments a server answers for, in entries of bounded size of which a
/// change rewrites only one. For one thread at a time.
class Announcer {
 public:
  Announcer(Notices notices, std::string server);

  /// These take effect at the next flush(). The segment must not be announced yet.
  void add(const SegmentId& id);
  void remove(const SegmentId& id);

  void flush();

 private:
  struct Entry {
    std::set<SegmentId> segments;
    bool changed = false;
  };

  Notices notices_;
  std::string server_;
  std::vector<Entry> entries_;
};

}  // namespace ogham
