find_package(FastFloat CONFIG REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

ogham_library(base PUBLIC Boost::headers fmt::fmt Threads::Threads
              PRIVATE FastFloat::fast_float PkgConfig::xxhash)
