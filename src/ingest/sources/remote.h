#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/byte_stream.h"
#include "formats/json_field.h"
#include "ingest/sources/context.h"
#include "ingest/sources/secrets.h"

// The sources whose files are downloaded. Each can be parsed, listed, and asked for one of its
// items, perhaps on another machine, whose own limits then apply.

namespace ogham {

struct HttpSource {
  std::vector<std::string> urls;
  std::string user;
  SpecSecret password;

  static HttpSource parse(const JsonField& given);
  std::vector<InputItem> list(const SourceContext& context) const;
  std::unique_ptr<ByteStream> open(const InputItem& item, const SourceContext& context) const;
};

struct S3Source {
  struct Path {
    std::string bucket;
    std::string key;
  };

  std::vector<Path> objects;
  std::vector<Path> prefixes;
  std::function<bool(std::string_view key)> matches;
  std::string endpoint;  // These two are empty for the server's own.
  std::string region;
  SpecSecret access_key_id;
  SpecSecret secret_access_key;
  SpecSecret session_token;

  static S3Source parse(const JsonField& given);
  std::vector<InputItem> list(const SourceContext& context) const;
  std::unique_ptr<ByteStream> open(const InputItem& item, const SourceContext& context) const;
};

struct HdfsSource {
  std::vector<std::string> paths;

  static HdfsSource parse(const JsonField& given);
  std::vector<InputItem> list(const SourceContext& context) const;
  static std::unique_ptr<ByteStream> open(const InputItem& item, const SourceContext& context);
};

/// Whether `path` is one of these folders or lies in one, and has no .. to lead it out again.
bool lies_within(std::string_view path, const std::vector<std::string>& folders);

}  // namespace ogham
