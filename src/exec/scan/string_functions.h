#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/group/shared_dictionaries.h"
#include "exec/query_context.h"
#include "exec/scan/column_function.h"
#include "plan/fragment.h"
#include "segment/segment.h"

namespace ogham {

/// Computes a scan's functions of one string column for whole dictionaries. Where the segments have
/// many values in common, each is computed once for them all, through shared ids. Thread-safe.
class StringFunctions {
 public:
  /// `fragment` and `shared` outlive this, and so does each function while it is in use.
  StringFunctions(const Fragment& fragment, SharedDictionaries& shared,
                  const QueryContext& context);
  ~StringFunctions();

  /// For each segment of the scan, before any other call.
  void add_segment(const Segment& segment) { segments_.push_back(&segment); }

  /// `function` of each entry of a segment's dictionary, if shared ids make that cheap.
  std::optional<Vector> through_shared_ids(const ColumnFunction& function,
                                           const Dictionary& dictionary);

  /// The dictionary whose entries are `function` of those of `source`, under the same ids. If the
  /// entries are few for the rows expected they are computed now, and otherwise as they are
  /// decoded.
  std::shared_ptr<const Dictionary> derive(const ColumnFunction& function,
                                           std::shared_ptr<const Dictionary> source,
                                           std::uint64_t expected_rows);

 private:
  struct Shared;

  std::optional<SharedIds> share(std::uint32_t column) const;

  const Fragment& fragment_;
  SharedDictionaries& shared_;
  QueryContext context_;
  std::vector<const Segment*> segments_;
  std::mutex mutex_;
  std::map<const ColumnFunction*, std::unique_ptr<Shared>> by_function_;
};

}  // namespace ogham
