#include "exec/pipeline.h"

#include <algorithm>
#include <exception>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "exec/waves.h"

namespace ogham {
namespace {

Batches through(std::span<const Stage> stages, Batch rows, std::size_t worker) {
  if (stages.size() == 1) {
    co_yield std::ranges::elements_of(stages[0].apply(std::move(rows), worker));
    co_return;
  }
  const Stream made = stream_of(stages[0].apply(std::move(rows), worker));
  while (std::optional<Batch> batch = made->next()) {
    co_yield std::ranges::elements_of(through(stages.subspan(1), std::move(*batch), worker));
  }
}

Batches each_through(std::span<const Stage> stages, std::span<Batch> inputs, std::size_t worker) {
  for (Batch& rows : inputs) {
    co_yield std::ranges::elements_of(through(stages, std::move(rows), worker));
  }
}

/// What a worker has made of its share of a wave. A join may make any number of rows of one batch,
/// so the worker stops after a few, and leaves the rest to the reader.
struct Share {
  std::vector<Batch> made;
  std::size_t bytes = 0;
  Stream rest;
  std::exception_ptr failure;

  void start(Batches all, std::size_t bytes_max) {
    rest = stream_of(std::move(all));
    try {
      while (made.size() <= 2 * kBatchesPerTask && bytes <= bytes_max) {
        std::optional<Batch> batch = rest->next();
        if (!batch) break;
        bytes += made.emplace_back(std::move(*batch)).memory_bytes();
      }
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

class Pipeline final : public BatchStream {
 public:
  Pipeline(std::move_only_function<Stream()> open, std::vector<Stage> stages,
           const QueryContext& context)
      : open_(std::move(open)), stages_(std::move(stages)), context_(context) {}

  std::optional<Batch> next() override {
    if (!output_) output_ = stream_of(run());
    return output_->next();
  }

 private:
  struct Wave {
    std::vector<Batch> inputs;
    std::size_t bytes = 0;
    std::exception_ptr failure;  // Of the source, after those inputs.
  };

  /// Takes over the stages of the pipelines below, and returns what they read.
  Stream open_source(std::vector<Stage>& stages) {
    stages.insert_range(stages.begin(), std::exchange(stages_, {}));
    Stream source = std::exchange(open_, nullptr)();
    auto* below = dynamic_cast<Pipeline*>(source.get());
    return below != nullptr && !below->output_ ? below->open_source(stages) : std::move(source);
  }

  static Wave read_wave(BatchStream& source, const WaveSize& size) {
    Wave wave;
    try {
      do {
        std::optional<Batch> batch = source.next();
        if (!batch) break;
        wave.bytes += wave.inputs.emplace_back(std::move(*batch)).memory_bytes();
      } while (wave.inputs.size() < size.batches() && wave.bytes < size.bytes_max());
    } catch (...) {
      wave.failure = std::current_exception();
    }
    return wave;
  }

  Batches run() {
    std::vector<Stage> stages;
    const Stream source = open_source(stages);
    if (context_.workers.threads() > 1 && !std::ranges::all_of(stages, &Stage::is_trivial)) {
      co_yield std::ranges::elements_of(run_in_waves(*source, stages));
      co_return;
    }
    while (std::optional<Batch> batch = source->next()) {
      context_.cancellation.check();
      if (stages.empty()) {
        co_yield std::move(*batch);
      } else {
        co_yield std::ranges::elements_of(through(stages, std::move(*batch), 0));
      }
    }
  }

  Batches run_in_waves(BatchStream& source, std::span<const Stage> stages) const {
    for (WaveSize size(context_);;) {
      Wave wave = read_wave(source, size);
      const auto tasks = std::span(wave.inputs) | std::views::chunk(kBatchesPerTask);
      std::vector<Share> shares(tasks.size());
      context_.workers.run(shares.size(), [&](std::size_t task, std::size_t worker) {
        context_.cancellation.check();
        shares[task].start(each_through(stages, tasks[task], worker),
                           2 * size.bytes_max() / shares.size());
      });

      std::size_t bytes_made = 0;
      for (Share& share : shares) {
        bytes_made += share.bytes;
        for (Batch& batch : share.made) co_yield std::move(batch);
        if (share.failure) std::rethrow_exception(share.failure);
        while (std::optional<Batch> batch = share.rest->next()) co_yield std::move(*batch);
      }
      if (wave.failure) std::rethrow_exception(wave.failure);
      if (wave.inputs.empty()) break;
      size.note_wave(wave.inputs.size(), std::max(wave.bytes, bytes_made));
    }
  }

  std::move_only_function<Stream()> open_;
  std::vector<Stage> stages_;
  QueryContext context_;
  Stream output_;
};

}  // namespace

Stream with_stage(Stream input, Stage stage, const QueryContext& context) {
  auto open = [input = std::move(input)] mutable { return std::move(input); };
  return std::make_unique<Pipeline>(std::move(open), std::vector{std::move(stage)}, context);
}

Stream deferred(std::move_only_function<Stream()> open, const QueryContext& context) {
  return std::make_unique<Pipeline>(std::move(open), std::vector<Stage>(), context);
}

}  // namespace ogham
