find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3)
find_package(PostgreSQL REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
pkg_check_modules(mariadb REQUIRED IMPORTED_TARGET libmariadb)
pkg_check_modules(memcached REQUIRED IMPORTED_TARGET libmemcached)

ogham_library(backends PUBLIC ogham_timeline ogham_vector
              PRIVATE ogham_formats ogham_net Boost::json Boost::url spdlog::spdlog SQLite3::SQLite3
                      PostgreSQL::PostgreSQL PkgConfig::mariadb PkgConfig::memcached)

# Loaded by storage/s3.cpp. It finds the rest of Ogham in the program.
get_target_property(sources ogham_backends SOURCES)
list(FILTER sources EXCLUDE REGEX "/s3_module.cpp$")
set_target_properties(ogham_backends PROPERTIES SOURCES "${sources}")
add_library(ogham_s3 MODULE storage/s3_module.cpp)
set_target_properties(ogham_s3 PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(ogham_s3 PRIVATE $<COMPILE_ONLY:ogham_base> fmt::fmt aws-cpp-sdk-s3
                                       aws-cpp-sdk-core)
target_link_options(ogham_backends INTERFACE "LINKER:--export-dynamic-symbol=_Z*5ogham*")
add_dependencies(ogham_backends ogham_s3)

include(coordination/zookeeper/client.cmake)
