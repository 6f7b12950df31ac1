ogham_library(roles PUBLIC ogham_protocol ogham_ingest
              PRIVATE ogham_console ogham_formats ogham_sql ogham_native Boost::json)
# Cached results are of one release.
set_property(SOURCE broker/cache_key.cpp PROPERTY COMPILE_DEFINITIONS
             OGHAM_VERSION="${PROJECT_VERSION}")
