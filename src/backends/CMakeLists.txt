find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3)
find_package(PostgreSQL REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(memcached REQUIRED IMPORTED_TARGET libmemcached)

ogham_library(backends PUBLIC ogham_timeline ogham_vector
              PRIVATE ogham_formats ogham_net Boost::json Boost::url spdlog::spdlog SQLite3::SQLite3
                      PostgreSQL::PostgreSQL PkgConfig::mariadb PkgConfig::memcached
                      aws-cpp-sdk-s3 aws-cpp-sdk-core)

include(coordination/zookeeper/client.cmake)
