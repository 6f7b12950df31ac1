# Vite builds the console, and tools/embed.ts writes the C++ that embeds it.
find_program(NPM npm REQUIRED)

set(packages ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${packages}
  COMMAND ${NPM} ci --loglevel=error
  DEPENDS package-lock.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Installing the console's packages")
add_custom_target(console_packages DEPENDS ${packages})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* tools/*)
set(site ${CMAKE_CURRENT_BINARY_DIR}/site)
add_custom_command(
  OUTPUT ${site}/files.cpp
  COMMAND node_modules/.bin/vite build --logLevel=warn --outDir=${site} --emptyOutDir
  DEPENDS console_packages ${packages} ${sources} index.html tsconfig.json vite.config.ts
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Building the console")

add_library(ogham_console STATIC ${site}/files.cpp)
target_include_directories(ogham_console PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(ogham_console PRIVATE -Wno-c23-extensions)
# The linters run before there is such a file.
set_target_properties(ogham_console PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
