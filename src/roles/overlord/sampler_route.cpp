#include <functional>
#include <string>

#include "ingest/sampler.h"
#include "roles/overlord/task_routes.h"
#include "roles/stored_lookups.h"

namespace ogham {

void add_sampler_route(Routes& routes, const OverlordSurroundings& around) {
  const auto sample = [around](HttpExchange& exchange, const std::string&) {
    const FetchedLookups lookups(around.metadata);
    const SamplerSurroundings surroundings = {
        .access = around.access,
        .scratch_folder = around.scratch_folder,
        .open_upload = std::bind_front(&Uploads::open, &around.uploads),
        .look_up = std::bind_front(apply_lookup, std::cref(lookups))};
    exchange.reply(200, kJsonMedia, sample_input(exchange.read_body(), surroundings));
  };
  routes.add("POST", "/druid/indexer/v1/sampler", sample);
}

}  // namespace ogham
