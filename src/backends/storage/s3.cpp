#include "backends/storage/s3.h"

#include "base/error.h"
#include "base/module.h"

// The AWS SDK is 15 shared libraries, so s3_module.cpp is a module.

namespace ogham {

S3Credentials find_s3_credentials(const S3Options& options) {
  void* entry = find_in_module("libogham_s3.so", "ogham_find_s3_credentials", "Reading from S3");
  S3Credentials found;
  reinterpret_cast<void (*)(const S3Options&, S3Credentials&)>(entry)(options, found);
  return found;
}

std::unique_ptr<DeepStorage> open_s3_storage(const S3Options& options) {
  if (options.bucket.empty()) fail(ErrorKind::kInvalidInput, "Deep storage in S3 needs a bucket.");
  void* entry = find_in_module("libogham_s3.so", "ogham_new_s3_storage", "Deep storage in S3");
  const auto make = reinterpret_cast<DeepStorage* (*)(const S3Options&)>(entry);
  return std::unique_ptr<DeepStorage>(make(options));
}

}  // namespace ogham
