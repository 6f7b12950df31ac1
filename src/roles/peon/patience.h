#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "backends/storage/deep_storage.h"
#include "base/cancellation.h"
#include "base/error.h"

namespace ogham {

/// Whether an error of this kind may end by itself, as an outage does.
bool may_pass(ErrorKind kind);

/// How long to wait after a failed try, given the wait before it, which is 0 at first.
Millis next_pause(Millis last);

/// Lets a task ride out the time without an Overlord, its database, or deep storage.
class Patience {
 public:
  using Log = std::function<void(std::string_view sentence)>;

  Patience(const Cancellation& cancellation, Log log, Millis longest = 15 * kMillisPerMinute);

  /// Repeats `action` while it fails for lack of a service. Throws its last error after the longest
  /// wait. A cancelled task gets one try, and then kCancelled.
  void insist(const std::function<void()>& action) const;

  /// Throws kCancelled soon after the task is cancelled.
  void pause(Millis duration) const;

 private:
  const Cancellation& cancellation_;
  Log log_;
  Millis longest_;
};

/// `storage`, with every call insisted on. Both arguments outlive the result.
std::unique_ptr<DeepStorage> with_patience(DeepStorage& storage, const Patience& patience);

}  // namespace ogham
