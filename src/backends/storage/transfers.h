#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/time.h"

// What the kinds of deep storage share.

namespace ogham {

constexpr Millis kStorageConnectTimeout = 5 * kMillisPerSecond;
constexpr Millis kStorageSilenceTimeout = 10 * kMillisPerSecond;

/// Where a file is written before it gets its key. No key starts with a dot.
constexpr std::string_view kIncomingFolder = ".incoming";

/// A new key within kIncomingFolder.
std::string incoming_key();

/// Runs `attempt` again after kUnavailable, a few times and for a few seconds. Longer outages are
/// the caller's to wait out.
void with_retries(const std::function<void()>& attempt);

/// Creates a local file for `fill` to write, and removes it if that throws.
void create_whole_file(const std::string& path, const std::function<void(File&)>& fill);

}  // namespace ogham
