find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)

ogham_library(backends PUBLIC ogham_timeline ogham_vector
              PRIVATE ogham_formats ogham_net Boost::json Boost::url spdlog::spdlog SQLite3::SQLite3)

include(coordination/zookeeper/client.cmake)
