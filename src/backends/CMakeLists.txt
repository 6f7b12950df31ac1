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

# Loaded through module.h. They find the rest of Ogham in the program.
function(ogham_module name)
  cmake_parse_arguments(module "" "" "SOURCES;LIBRARIES" ${ARGN})
  get_target_property(sources ogham_backends SOURCES)
  list(TRANSFORM module_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${module_SOURCES})
  set_target_properties(ogham_backends PROPERTIES SOURCES "${sources}")
  add_library(ogham_${name} MODULE ${module_SOURCES})
  set_target_properties(ogham_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(ogham_${name} PRIVATE $<COMPILE_ONLY:ogham_base> fmt::fmt
                                              ${module_LIBRARIES})
  add_dependencies(ogham_backends ogham_${name})
endfunction()

ogham_module(s3 SOURCES storage/s3_module.cpp LIBRARIES aws-cpp-sdk-s3 aws-cpp-sdk-core)
file(GLOB kafka_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS stream/rdkafka/*.cpp)
ogham_module(kafka SOURCES ${kafka_sources} LIBRARIES PkgConfig::rdkafka)
target_link_options(ogham_backends INTERFACE "LINKER:--export-dynamic-symbol=_Z*5ogham*")

include(coordination/zookeeper/client.cmake)
