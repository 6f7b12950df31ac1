#include "segment/bytes.h"

#include "base/error.h"

namespace ogham {

void fail_corrupt(std::string_view what) {
  fail(ErrorKind::kCorrupt, "Stored data is corrupt: {}.", what);
}

}  // namespace ogham
