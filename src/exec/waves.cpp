#include "exec/waves.h"

#include <algorithm>
#include <exception>
#include <utility>
#include <vector>

#include "exec/memory_policy.h"

namespace ogham {
namespace {

constexpr std::size_t kBatchesPerThread = 64;
constexpr std::size_t kBytesPerThread = std::size_t{4} << 20;

}  // namespace

// A wave is not booked against the query's memory, so it stays a small part of that.
WaveSize::WaveSize(const QueryContext& context)
    : batches_max_(context.workers.threads() == 1 ? 1
                                                  : kBatchesPerThread * context.workers.threads()),
      bytes_max_(
          std::min(kBytesPerThread * context.workers.threads(), free_memory_bytes(context) / 32)) {}

void WaveSize::note_wave(std::size_t batches, std::size_t bytes) {
  const std::size_t affordable = bytes_max_ / (1 + (bytes / std::max<std::size_t>(batches, 1)));
  batches_ = std::clamp<std::size_t>(std::min(2 * batches_, affordable), 1, batches_max_);
}

Batches make_in_waves(std::size_t count, MakeBatch make, WaveSize& size, QueryContext context) {
  struct Made {
    Batch rows;
    std::size_t bytes = 0;
    std::exception_ptr failure;
  };
  for (std::size_t first = 0; first < count;) {
    std::vector<Made> wave(std::min(size.batches(), count - first));
    const std::size_t tasks = (wave.size() + kBatchesPerTask - 1) / kBatchesPerTask;
    context.workers.run(tasks, [&](std::size_t task, std::size_t worker) {
      const std::size_t end = std::min((task + 1) * kBatchesPerTask, wave.size());
      for (std::size_t i = task * kBatchesPerTask; i < end; ++i) {
        context.cancellation.check();
        try {
          wave[i].rows = make(first + i, worker);
          wave[i].bytes = wave[i].rows.memory_bytes();
        } catch (...) {
          wave[i].failure = std::current_exception();
          return;
        }
      }
    });
    first += wave.size();
    std::size_t bytes = 0;
    for (const Made& made : wave) bytes += made.bytes;
    size.note_wave(wave.size(), bytes);
    for (Made& made : wave) {
      if (made.failure) std::rethrow_exception(made.failure);
      co_yield std::move(made.rows);
    }
  }
}

}  // namespace ogham
