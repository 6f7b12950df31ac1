#pragma once

#include <cstdint>
#include <string>

#include "protocol/notices.h"

namespace ogham {

/// How far a Broker has followed the lookups.
struct LookupProgress {
  std::string address;
  std::int64_t revision = 0;
};

/// The Coordinator puts each revision that it makes here, to wake the Brokers.
inline NoticeFolder<std::int64_t> lookup_changes(Notices notices) {
  return {notices.coordination(), "lookup-changes"};
}

inline NoticeFolder<LookupProgress> lookup_progress(Notices notices) {
  return {notices.coordination(), "lookup-progress"};
}

}  // namespace ogham
