find_package(absl CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

ogham_library(formats PUBLIC ogham_vector
              PRIVATE absl::strings Boost::json simdjson::simdjson zstd::libzstd_shared ZLIB::ZLIB)
