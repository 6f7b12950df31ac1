cmake_minimum_required(VERSION 3.30)
project(ogham VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINKER_TYPE LLD)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_options(-Wall -Wextra -Wshadow -Wimplicit-fallthrough -Werror
                    -Wno-missing-designated-field-initializers)
# A fused multiply-add rounds differently, which would make answers depend on the processor.
add_compile_options(-ffp-contract=off)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS headers json url)
find_package(fmt CONFIG REQUIRED)
include(cmake/sanitizers.cmake)
include(cmake/precompiled.cmake)

# The layers, lowest first. Each is a library that may include only those before it.
set(OGHAM_LAYERS
    base vector segment timeline expr plan exec formats sql native net backends ingest protocol
    roles cli)

# Declares the library ogham_<name> from every source in the calling folder and below.
function(ogham_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(ogham_${name} STATIC ${sources})
  target_include_directories(ogham_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(ogham_${name} ${ARGN} PRIVATE source_headers)
endfunction()

# Moves some of a layer's sources to libogham_<name>.so, which is loaded through base/module.h. It
# finds the rest of Ogham in the program.
function(ogham_module name layer)
  cmake_parse_arguments(module "" "" "SOURCES;LIBRARIES" ${ARGN})
  get_target_property(sources ogham_${layer} SOURCES)
  list(TRANSFORM module_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(REMOVE_ITEM sources ${module_SOURCES})
  set_target_properties(ogham_${layer} PROPERTIES SOURCES "${sources}")
  add_library(ogham_${name} MODULE ${module_SOURCES})
  set_target_properties(ogham_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_link_libraries(ogham_${name} PRIVATE $<COMPILE_ONLY:ogham_base> fmt::fmt
                                              ${module_LIBRARIES})
  target_link_options(ogham_${layer} INTERFACE "LINKER:--export-dynamic-symbol=_Z*5ogham*")
  add_dependencies(ogham_${layer} ogham_${name})
  set_property(GLOBAL APPEND PROPERTY OGHAM_MODULES ogham_${name})
endfunction()

add_subdirectory(console)
foreach(layer IN LISTS OGHAM_LAYERS)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()

include(deploy/install.cmake)

enable_testing()
add_subdirectory(tests/unit)
add_subdirectory(tests/backends)
add_subdirectory(tests/fuzz)
if(EXISTS ${PROJECT_SOURCE_DIR}/bench/CMakeLists.txt)
  add_subdirectory(bench)
endif()
