find_package(hwy CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)

ogham_library(expr PUBLIC ogham_vector
              PRIVATE ogham_segment absl::strings hwy::hwy_contrib re2::re2 utf8proc::utf8proc)

find_program(PYTHON python REQUIRED)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${PROJECT_SOURCE_DIR}/scripts/datasketches_headers.py)
execute_process(COMMAND ${PYTHON} -m scripts.datasketches_headers
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE datasketches_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set_source_files_properties(sketches/hll.cpp sketches/quantiles.cpp sketches/theta.cpp PROPERTIES
                            COMPILE_OPTIONS "-isystem;${datasketches_headers}")
