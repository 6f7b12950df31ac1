#include <algorithm>
#include <limits>
#include <optional>

#include "base/stopwatch.h"
#include "exec/scan/outputs.h"
#include "exec/scan/projection.h"

namespace ogham {

Pieces scan_rows(Scan& scan, std::span<FragmentStats> stats) {
  const auto& output = std::get<RowsOutput>(scan.fragment().output);
  const std::vector<ScanExpr> exprs = prepare_exprs(output.columns, scan);
  std::uint64_t rows_left = output.limit.value_or(std::numeric_limits<std::uint64_t>::max());
  std::optional<Projection> projection;

  // Morsels are filtered a wave at a time, in parallel. Their columns are read only as the reader
  // asks, so a slow client holds little memory.
  std::vector<Selection> selections(stats.size() * 2);
  std::vector<Rows> passing(selections.size(), Rows::range(0, 0));
  for (std::span<const Morsel> rest = scan.morsels(); !rest.empty() && rows_left > 0;) {
    const std::span<const Morsel> wave = rest.first(std::min(selections.size(), rest.size()));
    rest = rest.subspan(wave.size());
    scan.context().workers.run(wave.size(), [&](std::size_t i, std::size_t worker) {
      passing[i] = scan.select(wave[i], selections[i], stats[worker]);
    });

    for (std::size_t i = 0; i < wave.size(); ++i) {
      for (std::size_t done = 0; done < passing[i].size() && rows_left > 0; done += kBatchRows) {
        scan.context().cancellation.check();
        const Stopwatch stopwatch;
        if (!projection || projection->segment() != wave[i].segment) {
          projection.emplace(exprs, scan, wave[i].segment, stats[0]);
        }
        const std::size_t count = std::min({kBatchRows, passing[i].size() - done, rows_left});
        Batch batch = projection->evaluate(passing[i].slice(done, count));
        rows_left -= count;
        stats[0].read_nanos += stopwatch.nanos();
        co_yield {.rows = std::move(batch), .slice = scan.slice_of(wave[i].segment)};
      }
    }
    // Rows from other servers may be waiting their turn behind the slices that are now done.
    if (!rest.empty()) co_yield {.slice = scan.slice_of(rest[0].segment)};
  }
}

}  // namespace ogham
