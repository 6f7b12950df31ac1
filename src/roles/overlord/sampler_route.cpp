#include <functional>
#include <string>

#include <boost/json/value.hpp>

#include "ingest/sampler.h"
#include "roles/overlord/task_rights.h"
#include "roles/overlord/task_routes.h"
#include "roles/stored_lookups.h"

namespace ogham {

void add_sampler_route(Routes& routes, const OverlordSurroundings& around) {
  const auto sample = [around](HttpExchange& exchange, const std::string&) {
    const std::string body = exchange.read_body();
    const boost::json::value spec = parse_json(body, "The spec");
    check_may_read_source(*exchange.caller(),
                          JsonField(&spec, "")["spec"]["ioConfig"]["inputSource"]);
    const FetchedLookups lookups(around.metadata);
    const SamplerSurroundings surroundings = {
        .access = around.access,
        .scratch_folder = around.scratch_folder,
        .open_upload = std::bind_front(&Uploads::open, &around.uploads),
        .look_up = std::bind_front(apply_lookup, std::cref(lookups))};
    exchange.reply(200, kJsonMedia, sample_input(body, surroundings));
  };
  routes.add("POST", "/druid/indexer/v1/sampler", sample);
}

}  // namespace ogham
