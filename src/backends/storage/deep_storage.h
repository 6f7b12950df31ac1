#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"

namespace ogham {

/// Keeps immutable files under keys, which are relative paths made by storage/keys.h. A key is
/// never used for other bytes. Thread-safe. An outage throws kUnavailable, after brief retries and
/// bounded waits; other failures throw kIo, unless said otherwise.
class DeepStorage {
 public:
  struct Item {
    std::string key;
    Millis modified = 0;
  };

  virtual ~DeepStorage() = default;

  /// Stores the local file at `path`, which may be removed afterwards but never changed. Nobody
  /// sees a part of it. After a failure it may be stored all the same, and can be put again.
  virtual void put(const std::string& key, const std::string& path) = 0;

  /// Returns once these files would survive a power cut. Many cost little more than one.
  virtual void sync(std::span<const std::string> keys) = 0;

  /// Creates a local file at `path`, never to be changed, or else throws and leaves none. Throws
  /// kNotFound for an unknown key.
  virtual void fetch(const std::string& key, const std::string& path) = 0;

  /// Does nothing for an unknown key.
  virtual void remove(const std::string& key) = 0;

  /// Every file beneath `folder`, in no order.
  virtual std::vector<Item> list(const std::string& folder) = 0;
};

enum class FolderTransfer : std::uint8_t {
  /// Damage to a local file leaves the stored one whole.
  kCopy,
  /// Hard links where the file system allows, so that a segment's bytes are on disk once.
  kLink,
};

/// Deep storage in a folder, which many machines may share.
std::unique_ptr<DeepStorage> open_folder_storage(const std::string& root,
                                                 FolderTransfer transfer = FolderTransfer::kCopy);
/// The same without creating the folder, whose absence then means that it is not mounted.
std::unique_ptr<DeepStorage> reopen_folder_storage(const std::string& root);

}  // namespace ogham
