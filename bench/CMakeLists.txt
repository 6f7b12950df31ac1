find_package(ZLIB REQUIRED)

add_executable(bench_generate generator/events.cpp generator/main.cpp generator/ssb.cpp)
target_link_libraries(bench_generate PRIVATE ogham_base ZLIB::ZLIB)
add_subdirectory(coordinator)
