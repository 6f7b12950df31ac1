find_package(mimalloc CONFIG REQUIRED)

ogham_library(ingest PUBLIC ogham_formats ogham_segment ogham_timeline
              PRIVATE ogham_expr ogham_native Boost::json mimalloc)
