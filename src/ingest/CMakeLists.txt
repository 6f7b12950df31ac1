find_package(absl CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)

ogham_library(ingest PUBLIC ogham_formats ogham_segment ogham_timeline
              PRIVATE ogham_backends ogham_exec ogham_sql ogham_native ogham_net absl::strings
                      Boost::json Boost::url mimalloc re2::re2)
