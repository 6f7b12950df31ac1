#include "exec/fragment_runner.h"

#include <utility>

#include "exec/generated.h"
#include "exec/group/shared_dictionaries.h"
#include "exec/scan/json_paths.h"
#include "exec/scan/outputs.h"
#include "exec/scan/scan.h"

namespace ogham {
namespace {

class LocalFragmentStream final : public FragmentStream {
 public:
  LocalFragmentStream(Fragment fragment, std::span<const SegmentSlice> slices,
                      SharedDictionaries& shared, const QueryContext& context)
      : fragment_(with_path_columns(std::move(fragment), slices)),
        scan_(fragment_, slices, shared, context),
        worker_stats_(context.workers.threads()),
        output_(start(shared)) {}

  std::optional<FragmentPiece> next() override { return output_.next(); }

  FragmentStats stats() const override {
    FragmentStats total;
    for (const FragmentStats& own : worker_stats_) total.add(own);
    return total;
  }

 private:
  Pieces start(SharedDictionaries& shared) {
    const auto* rows = std::get_if<RowsOutput>(&fragment_.output);
    if (rows == nullptr) return scan_groups(scan_, shared, worker_stats_);
    return rows->order.empty() ? scan_rows(scan_, worker_stats_)
                               : scan_top_rows(scan_, worker_stats_);
  }

  Fragment fragment_;
  Scan scan_;
  std::vector<FragmentStats> worker_stats_;
  Generated<FragmentPiece> output_;
};

}  // namespace

FragmentRunner::FragmentRunner(MemoryBudget& memory)
    : dictionaries_(std::make_unique<SharedDictionaries>(memory)) {}

FragmentRunner::~FragmentRunner() = default;

std::unique_ptr<FragmentStream> FragmentRunner::run(Fragment fragment,
                                                    const std::vector<SegmentSlice>& slices,
                                                    const QueryContext& context) {
  return std::make_unique<LocalFragmentStream>(std::move(fragment), slices, *dictionaries_,
                                               context);
}

}  // namespace ogham
