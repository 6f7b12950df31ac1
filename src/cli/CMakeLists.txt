find_package(CLI11 CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(ogham ${sources})
target_link_libraries(ogham PRIVATE ogham_roles ogham_formats ogham_sql Boost::json CLI11::CLI11 mimalloc
                                    PkgConfig::libedit tomlplusplus::tomlplusplus
                                    utf8proc::utf8proc source_headers)
# CLI11_COMPILE leaves only declarations in its headers; cli11.cpp compiles the rest once.
target_compile_definitions(ogham PRIVATE CLI11_COMPILE OGHAM_VERSION="${PROJECT_VERSION}")
