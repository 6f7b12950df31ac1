find_package(simdjson CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

ogham_library(formats PUBLIC ogham_vector
              PRIVATE Boost::json simdjson::simdjson zstd::libzstd_shared ZLIB::ZLIB)
