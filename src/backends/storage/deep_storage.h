#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/time.h"

namespace ogham {

/// Keeps immutable files under keys, which are relative paths made by storage/keys.h. A key is
/// never used twice. Thread-safe. Every failure throws kIo, unless said otherwise.
class DeepStorage {
 public:
  struct Item {
    std::string key;
    Millis modified = 0;
  };

  virtual ~DeepStorage() = default;

  /// Stores the local file at `path`, which may be removed afterwards but never changed.
  virtual void put(const std::string& key, const std::string& path) = 0;

  /// Returns once these files would survive a power cut. Many cost little more than one.
  virtual void sync(std::span<const std::string> keys) = 0;

  /// Creates a local file at `path`, never to be changed. Throws kNotFound for an unknown key.
  virtual void fetch(const std::string& key, const std::string& path) = 0;

  /// Does nothing for an unknown key.
  virtual void remove(const std::string& key) = 0;

  /// Every file beneath `folder`, in no order.
  virtual std::vector<Item> list(const std::string& folder) = 0;
};

/// Deep storage in a folder. On one file system it makes hard links instead of copies, so that a
/// segment's bytes are on disk once.
std::unique_ptr<DeepStorage> open_folder_storage(const std::string& root);

}  // namespace ogham
