find_package(mimalloc CONFIG REQUIRED)

add_executable(simulate_coordinator main.cpp
               ${PROJECT_SOURCE_DIR}/tests/unit/roles/simulated_cluster.cpp)
target_include_directories(simulate_coordinator PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(simulate_coordinator PRIVATE ogham_roles mimalloc source_headers)
