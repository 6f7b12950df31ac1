find_package(GTest CONFIG REQUIRED GLOBAL)

add_custom_target(unit_tests)

# One test program for each layer that has a folder here: test_base, test_vector and so on.
foreach(layer IN LISTS OGHAM_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(test_${layer} ${sources})
    target_include_directories(test_${layer} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(test_${layer} PRIVATE ogham_${layer} GTest::gmock_main test_headers)
    add_dependencies(unit_tests test_${layer})
    add_test(NAME ${layer} COMMAND test_${layer})
  endif()
endforeach()

# Compares its plans with those of SQL.
target_link_libraries(test_native PRIVATE ogham_sql Boost::json)
