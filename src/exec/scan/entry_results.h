#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "exec/query_context.h"
#include "exec/scan/column_function.h"
#include "vector/dictionary.h"

namespace ogham {

/// A function of every entry of a dictionary. All the threads that ask for it share the work.
class EntryResults {
 public:
  /// `function` outlives this.
  EntryResults(const ColumnFunction& function, std::shared_ptr<const Dictionary> dictionary,
               const QueryContext& context);

  /// A flat vector. Nothing if the function fails for some entry, or if memory is short.
  const std::optional<Vector>& get();

 private:
  void compute(std::size_t task);
  void finish();

  const ColumnFunction& function_;
  std::shared_ptr<const Dictionary> dictionary_;
  QueryContext context_;

  std::deque<std::once_flag> tasks_;
  std::atomic<std::size_t> next_task_ = 0;
  std::atomic<bool> failed_ = false;
  std::vector<std::uint8_t> nulls_;
  std::once_flag finished_;
  std::optional<Vector> results_;

  std::mutex mutex_;
  Reservation memory_;
  std::vector<Vector> text_owners_;
};

}  // namespace ogham
