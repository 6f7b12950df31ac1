#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace ogham {

/// The folders beneath which requests may read the server's files. Relative paths start from the
/// working folder. Immutable.
class ReadRoots {
 public:
  explicit ReadRoots(std::span<const std::string> folders);

  /// `path` without links or dots. Throws kForbidden if that lies outside the roots, whether or not
  /// it exists.
  std::string resolve(const std::string& path) const;

  /// Empty instead.
  std::optional<std::string> try_resolve(const std::string& path) const;

  /// Opens a regular file beneath the roots, even if links are being changed meanwhile.
  File open(const std::string& path) const;

  /// The files beneath `folder` whose names match `filter`, which may use * and ?, in order.
  std::vector<std::string> find(const std::string& folder, const std::string& filter) const;

 private:
  std::vector<std::string> roots_;
};

}  // namespace ogham
