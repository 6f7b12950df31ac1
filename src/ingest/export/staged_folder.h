#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/file.h"

namespace ogham {

/// The path of an export, without links or dots. A relative one starts from the first root. Throws
/// kForbidden unless it lies beneath a root, and kConflict unless it is absent or an empty folder.
std::string resolve_export_path(const std::string& path, std::span<const std::string> roots);

/// A folder that appears with all of its files, or not at all. Until then it has a hidden name
/// beside its place. No symbolic link is followed, even if one is made meanwhile.
class StagedFolder {
 public:
  /// `path` is from resolve_export_path.
  explicit StagedFolder(std::string path);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  /// Removes it all, unless it has been committed.
  ~StagedFolder();

  /// The caller syncs the file. `folder` is one within this one, or empty.
  File create(const std::string& folder, const std::string& name);

  /// Throws kConflict if something has been put in its place meanwhile.
  void commit();

 private:
  std::string path_;
  std::string hidden_name_;
  File parent_;
  File folder_;
  std::vector<std::string> made_;  // Within it. The name of a folder ends with a slash.
  bool is_committed_ = false;
};

}  // namespace ogham
