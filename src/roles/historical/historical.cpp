#include "roles/historical/historical.h"

#include <utility>

#include "base/error.h"

namespace ogham {

class Historical::WatchedStream final : public FragmentStream {
 public:
  WatchedStream(SegmentLoader& loader, std::unique_ptr<FragmentStream> stream)
      : loader_(loader), stream_(std::move(stream)) {}

  std::optional<FragmentPiece> next() override {
    try {
      return stream_->next();
    } catch (const Error& error) {
      loader_.note_damage(error);
      throw;
    }
  }

  FragmentStats stats() const override { return stream_->stats(); }

 private:
  SegmentLoader& loader_;
  std::unique_ptr<FragmentStream> stream_;
};

Historical::Historical(HistoricalOptions options, SegmentCache cache, Notices notices,
                       MemoryBudget& memory)
    : address_(options.address),
      runner_(memory),
      loader_(std::move(options), std::move(cache), notices, segments_) {}

std::unique_ptr<FragmentStream> Historical::run(FragmentRequest request,
                                                const QueryContext& context) {
  std::vector<SegmentSlice> slices;
  slices.reserve(request.slices.size());
  std::vector<std::uint32_t> lacking;
  for (const auto& [id, interval, live] : request.slices) {
    std::shared_ptr<const Segment> segment = segments_.find(id);
    if (!segment) lacking.push_back(slices.size());
    slices.push_back({.segment = std::move(segment), .interval = interval});
  }
  if (!lacking.empty()) throw SlicesLacking(address_, std::move(lacking));
  try {
    return std::make_unique<WatchedStream>(
        loader_, runner_.run(std::move(request.fragment), slices, context));
  } catch (const Error& error) {
    loader_.note_damage(error);
    throw;
  }
}

}  // namespace ogham
