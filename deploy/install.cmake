# What `cmake --install` installs and `./dev package` packs. See docs/install.md.

# lib/ogham has the program, and the parts of the toolchain that it needs in their own layout.
get_property(modules GLOBAL PROPERTY OGHAM_MODULES)
set_target_properties(ogham ${modules} PROPERTIES
                      INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../lib/mariadb"
                      INSTALL_REMOVE_ENVIRONMENT_RPATH ON)
install(TARGETS ogham ${modules} DESTINATION lib/ogham/bin)
install(PROGRAMS deploy/launcher.sh DESTINATION bin RENAME ogham)
install(FILES LICENSE README.md DESTINATION share/ogham)
install(DIRECTORY docs examples DESTINATION share/ogham)
install(FILES deploy/ogham.service deploy/ogham.toml DESTINATION share/ogham/deploy)

string(CONFIGURE [[
  get_filename_component(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  execute_process(COMMAND "@PYTHON@" -m scripts.bundle "@PROJECT_BINARY_DIR@" "${prefix}"
                  WORKING_DIRECTORY "@PROJECT_SOURCE_DIR@" COMMAND_ERROR_IS_FATAL ANY)
]] bundle_libraries @ONLY)
install(CODE "${bundle_libraries}")

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME ogham-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
