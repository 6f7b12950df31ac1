#include "backends/storage/s3.h"

#include <dlfcn.h>

#include "base/error.h"

// The AWS SDK is 15 shared libraries, which would slow the start of every process and command. So
// s3_module.cpp is a library of its own, which is loaded when it is needed and never unloaded.

namespace ogham {

std::unique_ptr<DeepStorage> open_s3_storage(const S3Options& options) {
  if (options.bucket.empty()) fail(ErrorKind::kInvalidInput, "Deep storage in S3 needs a bucket.");
  void* module = dlopen("$ORIGIN/libogham_s3.so", RTLD_NOW);
  void* entry = module == nullptr ? nullptr : dlsym(module, "ogham_new_s3_storage");
  if (entry == nullptr) {
    fail(ErrorKind::kUnsupported,
         "Deep storage in S3 needs libogham_s3.so, from the same build, beside the program: {}.",
         dlerror());
  }
  const auto make = reinterpret_cast<DeepStorage* (*)(const S3Options&)>(entry);
  return std::unique_ptr<DeepStorage>(make(options));
}

}  // namespace ogham
