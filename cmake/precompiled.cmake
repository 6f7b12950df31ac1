# Parsing the same library headers for every source would take over half of a build's time.
#
# They are precompiled while configuring, so that the linters have them too, and into the folder
# OGHAM_PRECOMPILED outside the checkout, so that ccache's results suit any checkout.

set(OGHAM_PRECOMPILED ${PROJECT_BINARY_DIR}/precompiled CACHE PATH "Holds precompiled headers")

set(source_headers
    algorithm array atomic chrono cmath condition_variable deque filesystem functional generator map
    memory mutex numeric optional ranges set span string thread unordered_map variant vector
    fmt/format.h fmt/ranges.h boost/json.hpp)
set(test_headers ${source_headers} random gmock/gmock.h gtest/gtest.h)

# Makes an interface library that compiles with the headers, at that level of optimisation.
function(ogham_precompile library optimisation)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  list(APPEND flags -std=c++${CMAKE_CXX_STANDARD} ${optimisation} -ffp-contract=off -DFMT_SHARED)
  list(TRANSFORM ARGN REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE lines)
  string(SHA1 name "${CMAKE_CXX_COMPILER_VERSION} ${flags} ${lines}")
  set(header ${OGHAM_PRECOMPILED}/${name}.h)

  file(LOCK ${OGHAM_PRECOMPILED} DIRECTORY GUARD FUNCTION)
  if(NOT EXISTS ${header}.pch)
    file(WRITE ${header} ${lines})
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${flags} -fpch-instantiate-templates
                            -x c++-header -c ${header} -o ${header}.pch
                    WORKING_DIRECTORY ${OGHAM_PRECOMPILED} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  add_library(${library} INTERFACE)
  target_compile_options(${library} INTERFACE ${optimisation} "SHELL:-include-pch \"${header}.pch\"")
  target_link_libraries(${library} INTERFACE fmt::fmt)
endfunction()

ogham_precompile(source_headers ${OGHAM_OPTIMISATION} ${source_headers})
# Optimising the bodies of tests would double their compile time and save none.
ogham_precompile(test_headers -O0 ${test_headers})
