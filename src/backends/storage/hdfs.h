#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/storage/deep_storage.h"

namespace ogham {

struct HdfsOptions {
  std::vector<std::string> name_nodes;  // Each like "http://nn1:9870"; the active one is found.
  /// The hosts, beside the NameNodes', to which a redirect may lead. "*.dc1.example" is a domain.
  std::vector<std::string> data_nodes;
  std::string path = "/ogham";
  std::string user = "ogham";
};

/// Deep storage through WebHDFS. Makes no request until it is used.
std::unique_ptr<DeepStorage> open_hdfs_storage(const HdfsOptions& options);

}  // namespace ogham
