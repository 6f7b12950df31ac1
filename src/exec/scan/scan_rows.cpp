#include <algorithm>
#include <limits>
#include <map>

#include "base/stopwatch.h"
#include "exec/generated.h"
#include "exec/scan/outputs.h"
#include "exec/scan/projection.h"
#include "exec/waves.h"

namespace ogham {
namespace {

/// The rows of one batch, not yet read.
struct Part {
  const Projection* projection;
  Rows rows;
};

}  // namespace

Pieces scan_rows(Scan& scan, std::span<FragmentStats> stats) {
  const auto& output = std::get<RowsOutput>(scan.fragment().output);
  const std::vector<ScanExpr> exprs = prepare_exprs(output.columns, scan);
  std::uint64_t rows_left = output.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::map<std::size_t, Projection> projections;  // By segment.
  WaveSize wave_size(scan.context());

  // A few morsels are filtered at a time, in parallel. Their columns are read only a little ahead
  // of the reader, so a slow client holds little memory.
  std::vector<Selection> selections(stats.size() * 2);
  std::vector<Rows> passing(selections.size(), Rows::range(0, 0));
  for (std::span<const Morsel> rest = scan.morsels(); !rest.empty() && rows_left > 0;) {
    const std::span<const Morsel> morsels = rest.first(std::min(selections.size(), rest.size()));
    rest = rest.subspan(morsels.size());
    scan.context().workers.run(morsels.size(), [&](std::size_t i, std::size_t worker) {
      passing[i] = scan.select(morsels[i], selections[i], stats[worker]);
    });

    projections.erase(projections.begin(), projections.lower_bound(morsels[0].segment));
    std::vector<Part> parts;
    for (std::size_t i = 0; i < morsels.size(); ++i) {
      const std::size_t segment = morsels[i].segment;
      for (std::size_t done = 0; done < passing[i].size() && rows_left > 0; done += kBatchRows) {
        const std::size_t count = std::min({kBatchRows, passing[i].size() - done, rows_left});
        const auto place = projections.try_emplace(segment, exprs, scan, segment, stats[0]).first;
        parts.push_back({.projection = &place->second, .rows = passing[i].slice(done, count)});
        rows_left -= count;
      }
    }
    const MakeBatch read = [&](std::size_t part, std::size_t worker) {
      const Stopwatch stopwatch;
      Batch batch = parts[part].projection->evaluate(parts[part].rows);
      stats[worker].read_nanos += stopwatch.nanos();
      return batch;
    };
    Generated<Batch> batches(make_in_waves(parts.size(), read, wave_size, scan.context()));
    for (const Part& part : parts) {
      co_yield {.rows = *batches.next(), .slice = scan.slice_of(part.projection->segment())};
    }
    // Rows from other servers may be waiting their turn behind the slices that are now done.
    if (!rest.empty()) co_yield {.slice = scan.slice_of(rest[0].segment)};
  }
}

}  // namespace ogham
