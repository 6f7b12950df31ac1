find_package(ZLIB REQUIRED)

add_executable(bench_generate
  generator/events.cpp generator/general.cpp generator/main.cpp generator/ssb.cpp)
target_link_libraries(bench_generate PRIVATE ogham_base ZLIB::ZLIB source_headers)

add_executable(bench_clients clients/main.cpp)
target_link_libraries(bench_clients PRIVATE ogham_net source_headers)

find_package(mimalloc CONFIG REQUIRED)

add_executable(bench_broker broker/main.cpp)
target_link_libraries(bench_broker PRIVATE ogham_roles mimalloc source_headers)

pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)

add_executable(bench_produce producer/main.cpp)
target_link_libraries(bench_produce PRIVATE ogham_base PkgConfig::rdkafka source_headers)

add_subdirectory(coordinator)
