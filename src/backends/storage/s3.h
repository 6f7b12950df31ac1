#pragma once

#include <memory>
#include <string>

#include "backends/storage/deep_storage.h"

namespace ogham {

struct S3Options {
  std::string bucket;
  std::string prefix;  // A folder within the bucket, or empty.
  std::string region = "us-east-1";
  std::string endpoint;  // Like "http://minio:9000". Empty for Amazon's.
  /// If empty, the AWS environment variables and profile files are read.
  std::string access_key_id;
  std::string secret_access_key;
  /// Whether the cloud's instance metadata may be asked for credentials.
  bool instance_credentials = false;
};

struct S3Credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token;
};

/// Those that deep storage would use with these options; empty if there are none.
S3Credentials find_s3_credentials(const S3Options& options);

/// Makes no request until it is used.
std::unique_ptr<DeepStorage> open_s3_storage(const S3Options& options);

}  // namespace ogham
