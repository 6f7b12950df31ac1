find_package(spdlog CONFIG REQUIRED)

ogham_library(roles PUBLIC ogham_protocol ogham_ingest
              PRIVATE ogham_formats ogham_sql Boost::json spdlog::spdlog)
