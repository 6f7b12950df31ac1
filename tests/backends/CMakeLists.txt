# The backends' contracts again, and each service's own faults. test_services.py runs it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
set(contracts $<FILTER:$<TARGET_OBJECTS:test_backends>,EXCLUDE,/embedded.cpp>)
add_executable(test_services ${sources} ${contracts})
target_include_directories(test_services PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
target_link_libraries(test_services PRIVATE ogham_backends Boost::json GTest::gmock_main
                                            test_headers)
