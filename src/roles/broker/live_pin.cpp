#include "roles/broker/live_pin.h"

#include <algorithm>

#include "backends/log.h"
#include "base/random_id.h"

namespace ogham {
namespace {

bool repeats_a_scan(const Plan& plan, std::set<std::string_view>& seen) {
  const auto* scan = std::get_if<ScanStep>(&plan.step);
  if (scan != nullptr && !scan->is_system) return !seen.insert(scan->datasource).second;
  return std::ranges::any_of(plan.inputs,
                             [&seen](const Plan& input) { return repeats_a_scan(input, seen); });
}

}  // namespace

LivePin::LivePin(Transport& transport, const QueryContext& context)
    : transport_(transport), context_(context), name_(random_id()) {}

LivePin::~LivePin() {
  for (const std::string& server : servers_) {
    try {
      const Cancellation patience(kMillisPerSecond);  // The query's own may have run out.
      const QueryContext context = {
          .workers = context_.workers, .memory = context_.memory, .cancellation = patience};
      FragmentRequest release = {.fragment = {.filter = make_conjunction({})}, .pin = name_};
      transport_.run_fragment(server, std::move(release), context)->next();
    } catch (const std::exception& error) {
      log_info("{} may keep a finished query's live rows for some minutes: {}", server,
               error.what());
    }
  }
}

const std::string& LivePin::name_for(const std::string& server) {
  servers_.insert(server);
  return name_;
}

bool LivePin::is_needed_by(const Plan& plan) {
  std::set<std::string_view> seen;
  return repeats_a_scan(plan, seen);
}

}  // namespace ogham
