#include <algorithm>
#include <mutex>
#include <utility>

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>
#include <fmt/format.h>

#include "backends/storage/s3.h"
#include "backends/storage/transfers.h"
#include "base/error.h"
#include "base/number_text.h"
#include "net/authorities.h"

namespace ogham {
namespace {

namespace model = Aws::S3::Model;
using Aws::S3::S3Error;

// Files move in parts of this size, so that a failure repeats only one.
constexpr std::size_t kPartBytes = std::size_t{16} << 20;
constexpr std::size_t kPartsMax = 10'000;

/// The SDK's usual chain without the links that ask the cloud.
class LocalCredentials final : public Aws::Auth::AWSCredentialsProviderChain {
 public:
  LocalCredentials() {
    AddProvider(std::make_shared<Aws::Auth::EnvironmentAWSCredentialsProvider>());
    AddProvider(std::make_shared<Aws::Auth::ProfileConfigFileAWSCredentialsProvider>());
  }
};

std::shared_ptr<Aws::Auth::AWSCredentialsProvider> credentials_for(const S3Options& options) {
  if (!options.access_key_id.empty()) {
    return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(options.access_key_id,
                                                                     options.secret_access_key);
  }
  if (!options.instance_credentials) return std::make_shared<LocalCredentials>();
  return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
}

void start_sdk() {
  static std::once_flag initialised;
  std::call_once(initialised, [] { Aws::InitAPI({}); });
}

Aws::S3::S3Client make_client(const S3Options& options) {
  start_sdk();
  // Otherwise merely constructing it asks the instance's metadata for a region.
  Aws::S3::S3ClientConfiguration configuration(
      Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
  configuration.region = options.region;
  configuration.endpointOverride = options.endpoint;
  configuration.useVirtualAddressing = options.endpoint.empty();
  if (const char* file = system_authorities()) configuration.caFile = file;
  configuration.connectTimeoutMs = kStorageConnectTimeout;
  configuration.requestTimeoutMs = kStorageSilenceTimeout;  // Of silence, not in all.
  configuration.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(0);
  // Many servers with S3's API lack the newer checksums. All check Content-MD5.
  configuration.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  configuration.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return {credentials_for(options), nullptr, configuration};
}

int status_of(const S3Error& error) {
  return static_cast<int>(error.GetResponseCode());
}

class S3Storage final : public DeepStorage {
 public:
  explicit S3Storage(const S3Options& options)
      : bucket_(options.bucket),
        prefix_(as_folder(options.prefix)),
        client_(make_client(options)) {}

  void put(const std::string& key, const std::string& path) override {
    const MappedFile file(path);
    if (file.bytes().size() > kPartBytes) {
      put_in_parts(key, file.bytes());
      return;
    }
    auto request = request_for<model::PutObjectRequest>(key);
    send("store", key, [&] {
      return with_body(request, file.bytes(), [&] { return client_.PutObject(request); });
    });
  }

  void sync(std::span<const std::string> /*keys*/) override {}  // S3 replies once it is durable.

  void fetch(const std::string& key, const std::string& path) override {
    create_whole_file(path, [&](File& file) {
      Extent fetched;
      do {
        with_retries([&] { fetched = fetch_part(key, fetched.end, file); });
      } while (fetched.end < fetched.total);
    });
  }

  void remove(const std::string& key) override {
    const auto request = request_for<model::DeleteObjectRequest>(key);
    with_retries([&] {
      const auto outcome = client_.DeleteObject(request);
      if (outcome.IsSuccess() || is_unknown_key(outcome.GetError())) return;
      fail_to("remove", key, outcome.GetError());
    });
  }

  std::vector<Item> list(const std::string& folder) override {
    model::ListObjectsV2Request request;
    request.WithBucket(bucket_).WithPrefix(prefix_ + as_folder(folder));
    std::vector<Item> items;
    while (true) {
      const auto page = send("list", folder, [&] { return client_.ListObjectsV2(request); });
      for (const model::Object& object : page.GetContents()) {
        if (object.GetKey().ends_with('/')) continue;  // Consoles make these to show folders.
        items.push_back({.key = object.GetKey().substr(prefix_.size()),
                         .modified = object.GetLastModified().Millis()});
      }
      if (!page.GetIsTruncated()) return items;
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

 private:
  struct Extent {
    std::int64_t end = 0;
    std::int64_t total = 0;
  };

  static std::string as_folder(std::string_view path) {
    while (path.starts_with('/')) path.remove_prefix(1);
    while (path.ends_with('/')) path.remove_suffix(1);
    return path.empty() ? "" : fmt::format("{}/", path);
  }

  static bool is_unknown_key(const S3Error& error) {
    return error.GetErrorType() == Aws::S3::S3Errors::NO_SUCH_KEY;
  }

  template <typename Request>
  Request request_for(const std::string& key) const {
    Request request;
    request.SetBucket(bucket_);
    request.SetKey(prefix_ + key);
    return request;
  }

  template <typename Request, typename Call>
  static std::invoke_result_t<Call> with_body(Request& request, std::string_view bytes,
                                              const Call& call) {
    auto* data = reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data()));
    Aws::Utils::Stream::PreallocatedStreamBuf buffer(data, bytes.size());
    const auto body = std::make_shared<Aws::IOStream>(&buffer);
    using Aws::Utils::HashingUtils;
    request.SetContentMD5(HashingUtils::Base64Encode(HashingUtils::CalculateMD5(*body)));
    request.SetContentLength(std::ssize(bytes));
    request.SetContentType("application/octet-stream");
    request.SetBody(body);
    return call();
  }

  /// The result of a call that is safe to repeat.
  template <typename Call, typename Outcome = std::invoke_result_t<Call>>
  auto send(std::string_view action, const std::string& key, const Call& call) const
      -> std::remove_cvref_t<decltype(Outcome().GetResult())> {
    Outcome outcome;
    with_retries([&] {
      outcome = call();
      if (!outcome.IsSuccess()) fail_to(action, key, outcome.GetError());
    });
    return outcome.GetResultWithOwnership();
  }

  void put_in_parts(const std::string& key, std::string_view bytes) {
    const auto create = request_for<model::CreateMultipartUploadRequest>(key);
    const std::string upload =
        send("store", key, [&] { return client_.CreateMultipartUpload(create); }).GetUploadId();
    try {
      auto complete = request_for<model::CompleteMultipartUploadRequest>(key);
      complete.WithUploadId(upload).SetMultipartUpload(put_parts(key, upload, bytes));
      with_retries([&] {
        const auto outcome = client_.CompleteMultipartUpload(complete);
        // The upload is unknown if an attempt whose reply was lost has completed it.
        if (outcome.IsSuccess() || status_of(outcome.GetError()) == 404) return;
        fail_to("store", key, outcome.GetError());
      });
      const auto head = request_for<model::HeadObjectRequest>(key);
      const auto stored = send("store", key, [&] { return client_.HeadObject(head); });
      check_length(key, stored.GetContentLength(), std::ssize(bytes));
    } catch (...) {
      client_.AbortMultipartUpload(
          request_for<model::AbortMultipartUploadRequest>(key).WithUploadId(upload));
      throw;
    }
  }

  model::CompletedMultipartUpload put_parts(const std::string& key, const std::string& upload,
                                            std::string_view bytes) {
    const std::size_t part_bytes = std::max(kPartBytes, (bytes.size() / kPartsMax) + 1);
    model::CompletedMultipartUpload parts;
    for (int number = 1; !bytes.empty(); ++number) {
      const std::string_view part = bytes.substr(0, part_bytes);
      bytes.remove_prefix(part.size());
      auto request = request_for<model::UploadPartRequest>(key);
      request.WithUploadId(upload).SetPartNumber(number);
      const auto stored = send("store", key, [&] {
        return with_body(request, part, [&] { return client_.UploadPart(request); });
      });
      parts.AddParts(model::CompletedPart().WithPartNumber(number).WithETag(stored.GetETag()));
    }
    return parts;
  }

  /// Appends the part that begins at `start` to the file, or else nothing.
  Extent fetch_part(const std::string& key, std::int64_t start, File& file) {
    auto request = request_for<model::GetObjectRequest>(key);
    request.SetRange(fmt::format("bytes={}-{}", start, start + kPartBytes - 1));
    const auto outcome = client_.GetObject(request);
    if (!outcome.IsSuccess()) {
      if (start == 0 && status_of(outcome.GetError()) == 416) return {};  // It is empty.
      if (is_unknown_key(outcome.GetError())) {
        fail(ErrorKind::kNotFound, "Deep storage has no file {}.", url_of(key));
      }
      fail_to("fetch", key, outcome.GetError());
    }
    const model::GetObjectResult& part = outcome.GetResult();
    const std::string_view range = part.GetContentRange();  // Like "bytes 0-9/443".
    const std::int64_t total =
        parse_long(range.substr(range.rfind('/') + 1)).value_or(part.GetContentLength());
    const std::int64_t end =
        range.empty() ? total : std::min<std::int64_t>(total, start + kPartBytes);

    std::string bytes(part.GetContentLength(), '\0');
    check_length(key, part.GetBody().read(bytes.data(), std::ssize(bytes)).gcount(), end - start);
    file.write(bytes);
    return {.end = end, .total = total};
  }

  void check_length(const std::string& key, std::int64_t found, std::int64_t expected) const {
    if (found == expected) return;
    fail(ErrorKind::kUnavailable, "A transfer of {} moved {} bytes instead of {}.", url_of(key),
         found, expected);
  }

  [[noreturn]] void fail_to(std::string_view action, const std::string& key,
                            const S3Error& error) const {
    const int status = status_of(error);
    const bool may_pass = error.ShouldRetry() || status == 429 || (status >= 500 && status != 501);
    fail(may_pass ? ErrorKind::kUnavailable : ErrorKind::kIo, "Cannot {} {}: {}{}.", action,
         url_of(key), status > 0 ? fmt::format("{} {}: ", status, error.GetExceptionName()) : "",
         as_clause(error.GetMessage()));
  }

  std::string url_of(const std::string& key) const {
    return fmt::format("s3://{}/{}{}", bucket_, prefix_, key);
  }

  std::string bucket_;
  std::string prefix_;  // Empty, or ends with a slash.
  Aws::S3::S3Client client_;
};

}  // namespace

extern "C" void ogham_find_s3_credentials(const S3Options& options, S3Credentials& found) {
  start_sdk();
  const Aws::Auth::AWSCredentials keys = credentials_for(options)->GetAWSCredentials();
  found = {.access_key_id = keys.GetAWSAccessKeyId(),
           .secret_access_key = keys.GetAWSSecretKey(),
           .session_token = keys.GetSessionToken()};
}

/// For s3.cpp, which owns the result.
extern "C" DeepStorage* ogham_new_s3_storage(const S3Options& options) {
  return new S3Storage(options);
}

}  // namespace ogham
