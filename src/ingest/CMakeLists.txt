find_package(absl CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)

ogham_library(ingest PUBLIC ogham_formats ogham_segment ogham_timeline
              PRIVATE ogham_backends ogham_exec ogham_sql ogham_native absl::strings Boost::json mimalloc)
