find_package(absl CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
# The C library's own needs modules that a machine may lack.
find_library(libiconv iconv REQUIRED)

ogham_library(formats PUBLIC ogham_vector
              PRIVATE absl::strings Boost::json simdjson::simdjson zstd::libzstd_shared ZLIB::ZLIB
                      ${libiconv})
ogham_module(arrow formats SOURCES arrow/cells.cpp arrow/parquet_writer.cpp arrow/readers.cpp
             LIBRARIES Parquet::parquet_shared)
