find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3)
find_package(PostgreSQL REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(memcached REQUIRED IMPORTED_TARGET libmemcached)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)

ogham_library(backends PUBLIC ogham_timeline ogham_vector
              PRIVATE ogham_formats ogham_net Boost::json Boost::url spdlog::spdlog SQLite3::SQLite3
                      PostgreSQL::PostgreSQL PkgConfig::mariadb PkgConfig::memcached re2::re2)

ogham_module(s3 backends SOURCES storage/s3_module.cpp LIBRARIES aws-cpp-sdk-s3 aws-cpp-sdk-core)
file(GLOB kafka_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS stream/rdkafka/*.cpp)
ogham_module(kafka backends SOURCES ${kafka_sources} LIBRARIES PkgConfig::rdkafka)

include(coordination/zookeeper/client.cmake)
