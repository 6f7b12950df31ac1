#pragma once

#include <string>
#include <vector>

#include "backends/storage/hdfs.h"
#include "backends/storage/s3.h"

namespace ogham {

/// What the server's configuration lets a spec or a statement reach. A plain value, with secrets.
struct FileAccess {
  std::vector<std::string> read_roots;
  std::vector<std::string> write_roots;
  std::vector<std::string> variables;      // Of the environment.
  std::vector<std::string> private_hosts;  // As AddressGuard takes them.
  /// What may be read in the server's own name: like s3://bucket/prefix, and like /data.
  std::vector<std::string> s3_prefixes;
  std::vector<std::string> hdfs_folders;
  /// Those of deep storage, or the defaults.
  S3Options s3;
  HdfsOptions hdfs;
};

}  // namespace ogham
